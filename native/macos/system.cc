#include "macos/system.h"

#include <libproc.h>
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/sysctl.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>

#include "macos/arguments.h"

namespace procscope {

namespace {

// PROC_PIDLISTTHREADIDS, which the SDK leaves out. The public listing names a thread by the address of its storage.
constexpr int kListThreadIds = 28;
constexpr std::uint64_t kAlsoZombies = 1;
constexpr double kLoadTickMs = 10;

ReadError lastError() {
  return errno == ESRCH ? ReadError::Absent : errno == EPERM ? ReadError::Denied : ReadError::Transient;
}

template <typename Info>
bool readInfo(Pid pid, int flavor, std::uint64_t argument, Info& info) {
  errno = 0;
  return proc_pidinfo(static_cast<int>(pid), flavor, argument, &info, sizeof info) == sizeof info;
}

// libproc returns how many bytes it filled, or 0 for a failure, and does not say that there was more.
template <typename Item, typename Fill>
std::vector<Item> listAll(std::size_t expectedCount, Fill fill) {
  for (std::size_t room = expectedCount + 32;; room *= 2) {
    std::vector<Item> items(room);
    const int bytes = fill(items.data(), static_cast<int>(room * sizeof(Item)));
    items.resize(static_cast<std::size_t>(std::max(bytes, 0)) / sizeof(Item));
    if (items.size() < room) return items;
  }
}

template <std::size_t kSize>
std::string toText(const char (&bytes)[kSize]) {
  return {bytes, strnlen(bytes, kSize)};
}

std::uint64_t toUs(const timeval& time) {
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000 + static_cast<std::uint64_t>(time.tv_usec);
}

CpuTime toCpuTime(std::uint64_t user, std::uint64_t kernel, double unitMs) {
  const double userMs = static_cast<double>(user) * unitMs, kernelMs = static_cast<double>(kernel) * unitMs;
  return {userMs + kernelMs, userMs, kernelMs};
}

// It walks the list of all processes, so it is dearer than libproc. But it is refused to nobody.
Read<kinfo_proc> readKinfo(Pid pid) {
  int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, static_cast<int>(pid)};
  kinfo_proc info{};
  std::size_t size = sizeof info;
  if (sysctl(name, 4, &info, &size, nullptr, 0) != 0) return lastError();
  if (size == 0) return ReadError::Absent;
  return info;
}

// These counters have 31 bits.
double toCount(std::int32_t count) {
  return count >= 0 && count < std::numeric_limits<std::int32_t>::max() ? count : kUnknown;
}

State toState(int runState) {
  switch (runState) {
    case TH_STATE_RUNNING:
      return State::Running;
    case TH_STATE_WAITING:
      return State::Sleeping;
    case TH_STATE_UNINTERRUPTIBLE:
      return State::Blocked;
    case TH_STATE_STOPPED:
      return State::Stopped;
    default:
      return State::Unknown;
  }
}

}  // namespace

Pid ownPid() { return static_cast<Pid>(getpid()); }

std::uint64_t ownTid() {
  std::uint64_t tid = 0;
  pthread_threadid_np(pthread_self(), &tid);
  return tid;
}

unsigned countProcessors() { return static_cast<unsigned>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN))); }

int darwinVersion() {
  char release[64] = {};
  std::size_t size = sizeof release - 1;
  return sysctlbyname("kern.osrelease", release, &size, nullptr, 0) == 0 ? std::atoi(release) : 0;
}

std::uint64_t wallClockUs() {
  timeval now{};
  gettimeofday(&now, nullptr);
  return toUs(now);
}

double ownCpuMs() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return toCpuTime(toUs(usage.ru_utime), toUs(usage.ru_stime), 1e-3).totalMs;
}

std::vector<double> possibleTicksMs() {
  std::vector<double> ticksMs;
  std::uint64_t frequency = 0;
  std::size_t size = sizeof frequency;
  if (sysctlbyname("hw.tbfrequency", &frequency, &size, nullptr, 0) == 0 && frequency > 0) {
    ticksMs.push_back(1e3 / static_cast<double>(frequency));
  }
  mach_timebase_info_data_t base{};
  if (mach_timebase_info(&base) == KERN_SUCCESS && base.denom > 0) ticksMs.push_back(1e-6 * base.numer / base.denom);
  return ticksMs;
}

std::vector<Pid> listPids() {
  const auto fill = [](void* pids, int bytes) { return proc_listpids(PROC_ALL_PIDS, 0, pids, bytes); };
  std::vector<Pid> pids = listAll<Pid>(static_cast<std::size_t>(std::max(fill(nullptr, 0), 0)) / sizeof(Pid), fill);
  std::sort(pids.begin(), pids.end());
  // One that execs can be there twice. Pid 0 is the kernel, whose time includes that of the idle processors.
  pids.erase(std::unique(pids.begin(), pids.end()), pids.end());
  if (!pids.empty() && pids.front() == 0) pids.erase(pids.begin());
  return pids;
}

Read<Entry> readEntry(Pid pid) {
  proc_bsdinfo own{};
  if (readInfo(pid, PROC_PIDTBSDINFO, kAlsoZombies, own)) {
    return Entry{pid,
                 own.pbi_ppid,
                 own.pbi_start_tvsec * 1'000'000 + own.pbi_start_tvusec,
                 own.pbi_name[0] != '\0' ? toText(own.pbi_name) : toText(own.pbi_comm),
                 own.pbi_status == SSTOP,
                 own.pbi_status == SZOMB,
                 (own.pbi_flags & PROC_FLAG_EXEC) != 0,
                 static_cast<int>(own.pbi_xstatus)};
  }
  if (errno != EPERM) return lastError();
  const Read<kinfo_proc> other = readKinfo(pid);
  if (!other) return other.error();
  const extern_proc& process = other->kp_proc;
  return Entry{pid,
               static_cast<Pid>(other->kp_eproc.e_ppid),
               toUs(process.p_starttime),
               toText(process.p_comm),
               process.p_stat == SSTOP,
               process.p_stat == SZOMB,
               (process.p_flag & P_EXEC) != 0,
               process.p_xstat};
}

Read<Usage> readUsage(Pid pid, double tickMs) {
  rusage_info_v2 info{};
  if (proc_pid_rusage(static_cast<int>(pid), RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&info)) != 0) {
    return lastError();
  }
  Usage usage;
  usage.startTicks = info.ri_proc_start_abstime;
  std::memcpy(&usage.executable, info.ri_uuid, sizeof usage.executable);
  usage.exited = info.ri_proc_exit_abstime != 0;
  usage.cpu = toCpuTime(info.ri_user_time, info.ri_system_time, tickMs);
  usage.reaped = toCpuTime(info.ri_child_user_time, info.ri_child_system_time, tickMs);
  usage.rssBytes = static_cast<double>(info.ri_resident_size);
  usage.footprintBytes = static_cast<double>(info.ri_phys_footprint);
  usage.diskReadBytes = static_cast<double>(info.ri_diskio_bytesread);
  usage.diskWriteBytes = static_cast<double>(info.ri_diskio_byteswritten);
  return usage;
}

bool ignoresChildren(Pid pid) {
  const Read<kinfo_proc> info = readKinfo(pid);
  return info && (info->kp_proc.p_flag & P_NOCLDWAIT) != 0;
}

std::optional<std::string> readArguments(Pid pid) {
  // A smaller buffer would get the end of the environment, and no error.
  static const auto room = static_cast<std::size_t>(std::max(0L, sysconf(_SC_ARG_MAX)));
  const std::unique_ptr<char[]> bytes(new char[room]);
  int name[] = {CTL_KERN, KERN_PROCARGS2, static_cast<int>(pid)};
  std::size_t size = room;
  if (sysctl(name, 3, bytes.get(), &size, nullptr, 0) != 0 || size >= room) return std::nullopt;
  return parseArguments({bytes.get(), size});
}

std::optional<TaskCounts> readTask(Pid pid) {
  proc_taskinfo info{};
  if (!readInfo(pid, PROC_PIDTASKINFO, 0, info)) return std::nullopt;
  return TaskCounts{static_cast<std::size_t>(info.pti_threadnum), info.pti_numrunning > 0, toCount(info.pti_faults),
                    toCount(info.pti_pageins)};
}

std::vector<std::uint64_t> listThreads(Pid pid, std::size_t expectedCount) {
  return listAll<std::uint64_t>(expectedCount, [pid](void* tids, int bytes) {
    return proc_pidinfo(static_cast<int>(pid), kListThreadIds, 0, tids, bytes);
  });
}

std::optional<ThreadSighting> readThread(Pid pid, std::uint64_t tid) {
  proc_threadinfo info{};
  if (!readInfo(pid, PROC_PIDTHREADID64INFO, tid, info)) return std::nullopt;
  // Unlike those of a process, these times are in nanoseconds.
  return ThreadSighting{toText(info.pth_name),
                        {toState(info.pth_run_state), toCpuTime(info.pth_user_time, info.pth_system_time, 1e-6)}};
}

double countDescriptors(Pid pid) {
  const auto fill = [pid](void* descriptors, int bytes) {
    return proc_pidinfo(static_cast<int>(pid), PROC_PIDLISTFDS, 0, descriptors, bytes);
  };
  // Without a buffer it gives the size of the table, which never shrinks.
  const int tableBytes = fill(nullptr, 0);
  if (tableBytes <= 0) return kUnknown;
  const std::size_t count =
      listAll<proc_fdinfo>(static_cast<std::size_t>(tableBytes) / sizeof(proc_fdinfo), fill).size();
  return count > 0 ? static_cast<double>(count) : kUnknown;
}

// Not host_statistics, which gives old answers to a program that asks often.
double readIdleMs() {
  static const host_t host = mach_host_self();
  natural_t processors = 0;
  processor_info_array_t words = nullptr;
  mach_msg_type_number_t count = 0;
  if (host_processor_info(host, PROCESSOR_CPU_LOAD_INFO, &processors, &words, &count) != KERN_SUCCESS) return kUnknown;
  const auto* const loads = reinterpret_cast<const processor_cpu_load_info*>(words);
  double ticks = 0;
  for (natural_t i = 0; i < processors; ++i) ticks += loads[i].cpu_ticks[CPU_STATE_IDLE];
  vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(words), count * sizeof *words);
  return ticks * kLoadTickMs;
}

}  // namespace procscope
