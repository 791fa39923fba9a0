// A stand-in for macOS, which answers from the real processes of Linux. Its units, errors and gaps follow xnu:
// bsd/kern/proc_info.c, kern_resource.c and kern_sysctl.c, osfmk/kern/bsd_kern.c, and libsyscall's libproc.c.
//
// It is an Apple silicon Mac, unless STAND_IN names another:
//   intel          a tick is a nanosecond
//   rosetta        mach_timebase_info says so too, and is wrong
//   misleading     so is hw.tbfrequency, as on no known Mac
//   old            it runs macOS 12
//   after-exec     the host used 30 ms before it became Node
//   no-thread-ids  the private listing of threads is refused
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "darwin.h"

namespace {

constexpr int kListThreadIds = 28;
constexpr std::uint64_t kLinuxTickNs = 10'000'000;

bool is(const char* kind) {
  static const char* const chosen = secure_getenv("STAND_IN");
  return chosen != nullptr && std::strcmp(chosen, kind) == 0;
}

std::uint64_t toMachTicks(std::uint64_t ns) { return is("intel") ? ns : ns * 3 / 125; }

std::uint64_t readClockNs(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

std::string pathOf(int pid, const std::string& file) { return "/proc/" + std::to_string(pid) + "/" + file; }

std::string readFile(const std::string& path) {
  std::string text;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  char bytes[4096];
  for (ssize_t size; file >= 0 && (size = read(file, bytes, sizeof bytes)) > 0;) text.append(bytes, size);
  if (file >= 0) close(file);
  return text;
}

std::vector<int> listNumbers(const std::string& path) {
  std::vector<int> numbers;
  DIR* const folder = opendir(path.c_str());
  for (const dirent* entry; folder != nullptr && (entry = readdir(folder)) != nullptr;) {
    if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') numbers.push_back(std::atoi(entry->d_name));
  }
  if (folder != nullptr) closedir(folder);
  return numbers;
}

std::uint64_t numberAfter(const std::string& text, const char* key) {
  const std::size_t at = text.find(key);
  return at == text.npos ? 0 : std::strtoull(&text[at + std::strlen(key)], nullptr, 10);
}

struct Task {
  std::string name;
  char state = 0;
  std::uint64_t fields[53] = {};  // by their numbers in proc_pid_stat(5)

  bool isZombie() const { return state == 'Z' && fields[20] <= 1; }
  bool isExiting() const { return isZombie() || ((fields[9] & 0x4) != 0 && fields[20] <= 1); }
  bool hasExeced() const { return (fields[9] & 0x40) == 0; }
  int bsdStatus() const { return isZombie() ? SZOMB : state == 'T' ? SSTOP : SRUN; }
  timeval start() const {
    static const std::uint64_t bootNs = readClockNs(CLOCK_REALTIME) - readClockNs(CLOCK_BOOTTIME);
    const std::uint64_t us = (bootNs + fields[22] * kLinuxTickNs) / 1000;
    return {static_cast<time_t>(us / 1'000'000), static_cast<suseconds_t>(us % 1'000'000)};
  }
};

std::optional<Task> readTask(int pid, const std::string& file = "stat") {
  const std::string text = readFile(pathOf(pid, file));
  const std::size_t open = text.find('('), close = text.rfind(')');
  if (close == text.npos) return std::nullopt;
  Task task{text.substr(open + 1, close - open - 1), text[close + 2]};
  char* next = const_cast<char*>(&text[close + 3]);
  for (int field = 4; field <= 52; ++field) task.fields[field] = std::strtoull(next, &next, 10);
  return task;
}

// As proc_find and then proc_find_zombref, which has a process from the start of its exit.
std::optional<Task> findProcess(int pid, bool alsoZombies, bool ofSameUser) {
  std::optional<Task> task = readTask(pid);
  const bool isThread = task && static_cast<int>(task->fields[38]) == -1;
  errno = ESRCH;
  if (!task || isThread || task->state == 'X' || (task->isExiting() && !alsoZombies)) return std::nullopt;
  struct stat folder {};
  if (!ofSameUser || geteuid() == 0) return task;
  if (stat(pathOf(pid, "").c_str(), &folder) != 0) return errno = ESRCH, std::nullopt;
  errno = EPERM;
  return folder.st_uid == geteuid() ? task : std::nullopt;
}

std::string executableOf(int pid) {
  char path[4096] = {};
  return readlink(pathOf(pid, "exe").c_str(), path, sizeof path - 1) > 0 ? path : "";
}

// A title does not change it.
template <std::size_t kSize>
void copyName(char (&to)[kSize], int pid, const Task& task) {
  const std::string path = executableOf(pid);
  (path.empty() ? task.name : path.substr(path.rfind('/') + 1)).copy(to, kSize - 1);
}

// Linux splits a time only in ticks.
void split(std::uint64_t totalNs, const Task& task, std::uint64_t& userNs, std::uint64_t& systemNs) {
  systemNs = std::min(totalNs, task.fields[15] * kLinuxTickNs);
  userNs = totalNs - systemNs;
}

// Linux keeps a process's counters over an exec. Here they lose what was last seen of them before it, for good.
struct Life {
  std::uint64_t start = 0, stack = 0, file = 0, execs = 0;
  int ppid = 0;
  // User and system, and then those of its children.
  std::array<std::uint64_t, 4> seenNs{}, lostNs{};
  std::array<std::uint64_t, 2> lostWithChildrenNs{};
};
std::mutex livesMutex;
auto& lives = *new std::map<int, Life>;  // a sampling thread can outlive destructors

Life& lifeOf(int pid, const Task& task) {
  Life& life = lives[pid];
  if (life.start != task.fields[22]) life = {task.fields[22]};
  life.ppid = static_cast<int>(task.fields[4]);
  struct stat file {};
  // An exec sets the start of the stack twice, and that of the code along with the second.
  if (task.fields[26] == 0 || task.fields[28] == 0 || stat(pathOf(pid, "exe").c_str(), &file) != 0) return life;
  if (life.stack != 0 && life.stack != task.fields[28]) {
    life.lostNs = life.seenNs;
    ++life.execs;
  }
  life.stack = task.fields[28];
  // As if each exec were of another file.
  life.file = life.execs + 1;
  return life;
}

// Returns whether any child had been reaped, or was being so.
bool noteReaped(int pid) {
  bool any = false;
  for (auto entry = lives.begin(); entry != lives.end();) {
    const Life& child = entry->second;
    const std::optional<Task> task = child.ppid == pid && child.execs > 0 ? readTask(entry->first) : Task{"", 'R'};
    any |= !task || task->state == 'X';
    for (std::size_t i = 0; !task && i < 4; ++i) lives[pid].lostWithChildrenNs[i % 2] += child.lostNs[i];
    for (std::size_t i = 0; !task && i < 2; ++i) lives[pid].lostWithChildrenNs[i] += child.lostWithChildrenNs[i];
    entry = task ? std::next(entry) : lives.erase(entry);
  }
  return any;
}

// The main thread gets a new id at each exec, and keeps its time.
std::uint64_t mainThreadOf(int pid, const Task& task) {
  const std::lock_guard<std::mutex> lock(livesMutex);
  return lifeOf(pid, task).execs << 32 | pid;
}

// libproc turns the -1 of a failure into 0.
int fail(int error) { return errno = error, 0; }

template <typename Info>
int give(const Info& info, void* buffer, int size) {
  if (size < static_cast<int>(sizeof info)) return fail(ENOMEM);
  std::memcpy(buffer, &info, sizeof info);
  return sizeof info;
}

// As many as fit, and no word of the rest.
template <typename Item>
int giveList(const std::vector<Item>& items, void* buffer, int size) {
  if (size < static_cast<int>(sizeof(Item))) return fail(ENOMEM);
  const std::size_t bytes = std::min(items.size(), size / sizeof(Item)) * sizeof(Item);
  if (bytes > 0) std::memcpy(buffer, items.data(), bytes);
  return static_cast<int>(bytes);
}

int giveBsdInfo(int pid, const Task& task, void* buffer, int size) {
  proc_bsdinfo info{};
  info.pbi_flags = task.hasExeced() ? PROC_FLAG_EXEC : 0;
  info.pbi_status = task.bsdStatus();
  info.pbi_xstatus = task.fields[52];
  info.pbi_ppid = task.fields[4];
  copyName(info.pbi_comm, pid, task);
  copyName(info.pbi_name, pid, task);
  info.pbi_start_tvsec = task.start().tv_sec;
  info.pbi_start_tvusec = task.start().tv_usec;
  return give(info, buffer, size);
}

int giveTaskInfo(int pid, const Task& task, void* buffer, int size) {
  proc_taskinfo info{static_cast<int>(task.fields[10] + task.fields[12]), static_cast<int>(task.fields[12]),
                     static_cast<int>(task.fields[20]), task.state == 'R'};
  if (info.pti_threadnum == 1 || info.pti_numrunning == 1) return give(info, buffer, size);
  for (const int tid : listNumbers(pathOf(pid, "task"))) {
    info.pti_numrunning += readTask(pid, "task/" + std::to_string(tid) + "/stat").value_or(Task()).state == 'R';
  }
  return give(info, buffer, size);
}

int giveThreadInfo(int pid, const Task& process, std::uint64_t tid, void* buffer, int size) {
  if (static_cast<int>(tid) == pid && tid != mainThreadOf(pid, process)) return fail(ESRCH);
  const std::string folder = "task/" + std::to_string(static_cast<int>(tid));
  const std::optional<Task> thread = readTask(pid, folder + "/stat");
  const std::string times = readFile(pathOf(pid, folder + "/schedstat"));
  if (!thread || thread->state == 'Z' || times.empty()) return fail(ESRCH);
  proc_threadinfo info{};
  // Nanoseconds, made from microseconds.
  split(numberAfter(times, "") / 1000 * 1000, *thread, info.pth_user_time, info.pth_system_time);
  const char state = thread->state;
  info.pth_run_state = state == 'R' ? TH_STATE_RUNNING : state == 'D' ? TH_STATE_UNINTERRUPTIBLE : TH_STATE_WAITING;
  // A thread inherits no name.
  if (thread->name != process.name) thread->name.copy(info.pth_name, sizeof info.pth_name - 1);
  return give(info, buffer, size);
}

int giveArguments(int pid, char* buffer, std::size_t& size) {
  const std::string arguments = findProcess(pid, false, true) ? readFile(pathOf(pid, "cmdline")) : "";
  if (arguments.empty()) return errno = EINVAL, -1;
  const int count = static_cast<int>(std::count(arguments.begin(), arguments.end(), '\0'));
  std::string strings = executableOf(pid) + '\0';
  strings.resize((strings.size() + 7) / 8 * 8);
  strings += arguments + readFile(pathOf(pid, "environ"));
  // What does not fit is cut from the front.
  strings.erase(0, strings.size() - std::min(strings.size(), size - sizeof count));
  std::memcpy(buffer, &count, sizeof count);
  size = sizeof count + strings.copy(buffer + sizeof count, strings.size());
  return 0;
}

}  // namespace

int proc_listpids(std::uint32_t type, std::uint32_t, void* buffer, int size) {
  if (type != PROC_ALL_PIDS) return fail(EINVAL);
  if (buffer == nullptr) return static_cast<int>((numberAfter(readFile("/proc/loadavg"), "/") + 20) * sizeof(int));
  // The newest come first, and the kernel last.
  std::vector<int> pids = listNumbers("/proc");
  std::reverse(pids.begin(), pids.end());
  pids.push_back(0);
  return giveList(pids, buffer, size);
}

int proc_pidinfo(int pid, int flavor, std::uint64_t arg, void* buffer, int size) {
  const std::optional<Task> task = findProcess(pid, flavor == PROC_PIDTBSDINFO && arg != 0, true);
  if (!task) return 0;
  if (flavor == PROC_PIDTBSDINFO) return giveBsdInfo(pid, *task, buffer, size);
  if (flavor == PROC_PIDTASKINFO) return giveTaskInfo(pid, *task, buffer, size);
  if (flavor == PROC_PIDTHREADID64INFO) return giveThreadInfo(pid, *task, arg, buffer, size);
  if (flavor == kListThreadIds && !is("no-thread-ids")) {
    const std::vector<int> tids = listNumbers(pathOf(pid, "task"));
    std::vector<std::uint64_t> ids(tids.begin(), tids.end());
    std::replace(ids.begin(), ids.end(), static_cast<std::uint64_t>(pid), mainThreadOf(pid, *task));
    return giveList(ids, buffer, size);
  }
  if (flavor != PROC_PIDLISTFDS) return fail(EINVAL);
  if (buffer == nullptr) {
    return static_cast<int>((numberAfter(readFile(pathOf(pid, "status")), "FDSize:") + 20) * sizeof(proc_fdinfo));
  }
  std::vector<proc_fdinfo> descriptors;
  for (const int fd : listNumbers(pathOf(pid, "fd"))) descriptors.push_back({fd, 0});
  return giveList(descriptors, buffer, size);
}

int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer) {
  if (flavor != RUSAGE_INFO_V2) return errno = EINVAL, -1;
  const std::lock_guard<std::mutex> lock(livesMutex);
  std::optional<Task> task;
  std::array<std::uint64_t, 4> ns{};
  do {
    if (!(task = findProcess(pid, true, true))) return -1;
    clockid_t clock{};
    split(clock_getcpuclockid(pid, &clock) == 0 ? readClockNs(clock) : 0, *task, ns[0], ns[1]);
    ns[2] = task->fields[16] * kLinuxTickNs;
    ns[3] = task->fields[17] * kLinuxTickNs;
    if (rusage own{}; pid == getpid() && getrusage(RUSAGE_CHILDREN, &own) == 0) {
      ns[2] = own.ru_utime.tv_sec * 1'000'000'000ULL + own.ru_utime.tv_usec * 1000;
      ns[3] = own.ru_stime.tv_sec * 1'000'000'000ULL + own.ru_stime.tv_usec * 1000;
    }
    lifeOf(pid, *task);
  } while (noteReaped(pid));

  Life& life = lives[pid];
  if (is("after-exec") && pid == getpid()) life.lostNs[0] = 30'000'000;
  for (std::size_t i = 2; i < 4; ++i)
    ns[i] = std::max(life.seenNs[i], ns[i] - std::min(ns[i], life.lostWithChildrenNs[i - 2]));
  life.seenNs = ns;
  for (std::size_t i = 0; i < 4; i += 2) {
    // The split moves in ticks, and must not change the total.
    const std::uint64_t totalNs = ns[i] + ns[i + 1] - std::min(ns[i] + ns[i + 1], life.lostNs[i] + life.lostNs[i + 1]);
    ns[i + 1] = std::min(totalNs, ns[i + 1] - life.lostNs[i + 1]);
    ns[i] = totalNs - ns[i + 1];
  }

  rusage_info_v2 info{};
  std::memcpy(info.ri_uuid, &life.file, sizeof life.file);
  info.ri_user_time = toMachTicks(ns[0]);
  info.ri_system_time = toMachTicks(ns[1]);
  info.ri_child_user_time = toMachTicks(ns[2]);
  info.ri_child_system_time = toMachTicks(ns[3]);
  info.ri_proc_start_abstime = toMachTicks(task->fields[22] * kLinuxTickNs);
  info.ri_proc_exit_abstime = task->isExiting() ? toMachTicks(readClockNs(CLOCK_BOOTTIME)) : 0;
  std::uint64_t pages = 0, sharedPages = 0;
  std::sscanf(readFile(pathOf(pid, "statm")).c_str(), "%*u %lu %lu", &pages, &sharedPages);
  // A fork starts with no pages mapped.
  if (!task->hasExeced()) pages = std::min(pages, task->fields[10]);
  info.ri_resident_size = pages * getpagesize();
  info.ri_phys_footprint = (pages - std::min(pages, sharedPages)) * getpagesize();
  const std::string io = readFile(pathOf(pid, "task/" + std::to_string(pid) + "/io"));
  info.ri_diskio_bytesread = numberAfter(io, "read_bytes:");
  info.ri_diskio_byteswritten = numberAfter(io, "\nwrite_bytes:");
  // The real call holds its process throughout.
  if (!findProcess(pid, true, true)) return -1;
  std::memcpy(buffer, &info, sizeof info);
  return 0;
}

int sysctl(int* name, unsigned count, void* old, std::size_t* oldSize, void*, std::size_t) {
  if (count == 3 && name[0] == CTL_KERN && name[1] == KERN_PROCARGS2) {
    return giveArguments(name[2], static_cast<char*>(old), *oldSize);
  }
  if (count != 4 || name[0] != CTL_KERN || name[1] != KERN_PROC || name[2] != KERN_PROC_PID) return errno = ENOENT, -1;
  // To find nobody is no error.
  const std::optional<Task> task = findProcess(name[3], true, false);
  if (!task) return *oldSize = 0, 0;
  const bool ignoresChildren = (task->fields[33] >> (SIGCHLD - 1) & 1) != 0;
  kinfo_proc info{};
  info.kp_proc.p_starttime = task->start();
  info.kp_proc.p_flag = (task->hasExeced() ? P_EXEC : 0) | (ignoresChildren ? P_NOCLDWAIT : 0);
  info.kp_proc.p_stat = static_cast<char>(task->bsdStatus());
  info.kp_proc.p_xstat = task->fields[52];
  copyName(info.kp_proc.p_comm, name[3], *task);
  info.kp_eproc.e_ppid = static_cast<pid_t>(task->fields[4]);
  *oldSize = give(info, old, static_cast<int>(*oldSize));
  return *oldSize > 0 ? 0 : -1;
}

int sysctlbyname(const char* name, void* old, std::size_t* oldSize, void*, std::size_t) {
  if (std::strcmp(name, "kern.osrelease") == 0) {
    *oldSize = std::snprintf(static_cast<char*>(old), *oldSize, "%s", is("old") ? "21.6.0" : "24.1.0") + 1;
    return 0;
  }
  if (std::strcmp(name, "hw.tbfrequency") != 0) return errno = ENOENT, -1;
  const std::uint64_t frequency = is("intel") || is("misleading") ? 1'000'000'000 : 24'000'000;
  *oldSize = give(frequency, old, static_cast<int>(*oldSize));
  return *oldSize > 0 ? 0 : -1;
}

int mach_timebase_info(mach_timebase_info_data_t* info) {
  const bool saysNanoseconds = is("intel") || is("rosetta") || is("misleading");
  *info = {saysNanoseconds ? 1U : 125U, saysNanoseconds ? 1U : 3U};
  return KERN_SUCCESS;
}

int host_processor_info(host_t, int flavor, natural_t* processors, processor_info_array_t* info,
                        mach_msg_type_number_t* words) {
  if (flavor != PROCESSOR_CPU_LOAD_INFO) return 4;
  const std::string text = readFile("/proc/stat");
  std::vector<processor_cpu_load_info> loads;
  for (std::size_t at = 0; (at = text.find("\ncpu", at + 1)) != text.npos;) {
    unsigned* const ticks = loads.emplace_back().cpu_ticks;
    std::sscanf(&text[at], " cpu%*u %u %u %u %u", &ticks[CPU_STATE_USER], &ticks[CPU_STATE_NICE],
                &ticks[CPU_STATE_SYSTEM], &ticks[CPU_STATE_IDLE]);
  }
  // The caller must give these pages back.
  const std::size_t bytes = loads.size() * sizeof loads[0];
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *info = static_cast<int*>(std::memcpy(pages, loads.data(), bytes));
  *processors = loads.size();
  *words = bytes / sizeof(int);
  return KERN_SUCCESS;
}

int vm_deallocate(unsigned, vm_address_t address, std::size_t size) {
  return munmap(reinterpret_cast<void*>(address), size);
}

int pthread_threadid_np(pthread_t thread, std::uint64_t* id) {
  *id = gettid();
  return pthread_equal(thread, pthread_self()) ? 0 : ESRCH;
}
