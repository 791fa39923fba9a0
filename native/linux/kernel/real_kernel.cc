#include "linux/kernel/real_kernel.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "linux/kernel/cpu_clock.h"
#include "linux/kernel/events/journal_reader.h"
#include "linux/kernel/events/perf_events.h"
#include "linux/kernel/exit_status.h"
#include "linux/kernel/proc/cgroups.h"
#include "linux/kernel/proc/open_files.h"
#include "linux/kernel/proc/procfs.h"
#include "linux/kernel/proc/units.h"

namespace procscope {

namespace {

long shareOf(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return static_cast<long>(std::min(limit.rlim_cur / 16, most));
}

Read<Stat> toStat(const Read<std::string_view>& text) {
  if (!text) return text.error();
  auto stat = parseStat(*text);
  if (!stat) return ReadError::Transient;
  if (stat->reaped()) return ReadError::Absent;
  return std::move(*stat);
}

}  // namespace

class RealKernel::Connection final : public Kernel {
 public:
  explicit Connection(RealKernel& shared)
      : Kernel(used_),
        used_(shared.features_),
        shared_(shared),
        proc_(shared.procRoot_, used_.pread ? &shared.descriptors_ : nullptr) {
    used_.exitTimes = false;
  }

  std::unique_ptr<Kernel> forAnotherThread() const override { return shared_.connect(); }
  std::size_t shortages() const override { return proc_.shortages(); }
  void throwIfShort() const override { proc_.throwIfShort(); }

  double monotonicMs() override { return procscope::monotonicMs(); }
  double threadCpuMs() override { return procscope::threadCpuMs(); }
  Pid ownTid() override { return static_cast<Pid>(syscall(SYS_gettid)); }

  std::vector<Pid> listProcesses() override { return proc_.list(proc_.open({""})); }
  std::vector<Pid> listThreads(Pid pid) override { return proc_.list(proc_.open({"task", pid})); }

  std::vector<Pid> listService(const std::string& name) override {
    return (unit_ ? *unit_ : unit_.emplace(name)).listProcesses();
  }

  std::vector<Pid> readChildren(Pid pid, Pid tid) override {
    return parsePids(proc_.readAll({"children", pid, tid}).value_or(""));
  }

  std::vector<ThreadStat> readThreadStats(Pid pid) override {
    // Starting from the folder saves a sixth of the time.
    const Descriptor folder = proc_.open({"task", pid});
    std::vector<ThreadStat> threads;
    for (const Pid tid : proc_.list(folder)) {
      const std::string path = std::to_string(tid) + "/stat";
      auto stat = toStat(proc_.read(Descriptor(openat(folder.get(), path.c_str(), O_RDONLY | O_CLOEXEC))));
      if (stat) threads.push_back({tid, std::move(*stat)});
    }
    return threads;
  }

  std::optional<Pid> readNewestPid() override {
    return parseNewestPid(proc_.read({"loadavg"}, &loadavg_).value_or(""));
  }

  bool isAnotherUsers(Pid pid) override {
    return features.ownPids && kill(static_cast<pid_t>(pid), 0) != 0 && errno == EPERM;
  }

  Read<Stat> readStat(Pid pid, Pid tid, Handle* kept) override {
    // When another thread execs, the file can show the old main thread on its way out. By then the new one has the pid.
    for (int attempt = 1;; ++attempt) {
      const auto text = proc_.read({"stat", pid, tid}, kept);
      Read<Stat> stat = toStat(text);
      const bool replaced = tid == 0 && text && (!stat || stat->isThread || (stat->exited() && stat->threadCount == 0));
      if (replaced && attempt < 3) continue;
      if (stat && stat->exited() && !stat->waitStatus && tid == 0 && mayInspectZombie(pid)) stat->waitStatus = 0;
      if (stat && stat->rssPages == 0 && tid == 0 && !stat->kernelThread && !stat->isEnding())
        stat->rssPages = readSummedRssPages(pid);
      return stat;
    }
  }

  Read<Schedstat> readSchedstat(Pid pid, Pid tid, Handle* kept) override {
    const auto text = proc_.read({"schedstat", pid, tid}, kept);
    if (!text) return text.error();
    if (const auto schedstat = parseSchedstat(*text)) return *schedstat;
    return ReadError::Transient;
  }

  Status readStatus(Pid pid, Pid tid) override { return parseStatus(proc_.read({"status", pid, tid}).value_or("")); }

  std::optional<std::string> readCmdline(Pid pid, Pid tid, std::size_t mostBytes) override {
    return parseCmdline(proc_.readAll({"cmdline", pid, tid}, mostBytes).value_or(""));
  }

  std::optional<IoCounts> readIo(Pid pid, Pid tid) override {
    const auto text = proc_.read({"io", pid, tid});
    return text ? std::optional(parseIo(*text)) : std::nullopt;
  }

  double readPssBytes(Pid pid, Pid tid) override {
    auto text = proc_.readAll({"smaps_rollup", pid, tid});
    if (text.failedWith(ReadError::Absent)) text = proc_.readAll({"smaps", pid, tid});
    return 1024 * sumOfLines(text.value_or(""), "Pss:");
  }

  std::string readWchan(Pid pid, Pid tid) override {
    // It is "0" when hidden, and may end in a compiler's suffix.
    const std::string_view function = proc_.read({"wchan", pid, tid}).value_or("0");
    return std::string(function == "0" ? "" : function.substr(0, function.find('.')));
  }

  double countDescriptors(Pid pid) override { return procscope::countDescriptors(proc_, pid); }
  double readDescriptorLimit(Pid pid) override {
    const double limit = sumOfLines(proc_.read({"limits", pid}).value_or(""), "Max open files");
    return limit > 0 ? limit : kUnknown;
  }
  double countAllowedProcessors(Pid pid) override {
    if (!features.ownPids) return kUnknown;
    cpu_set_t allowed;
    return sched_getaffinity(pid, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : kUnknown;
  }
  double readIdleMs() override { return parseIdleMs(proc_.read({"uptime"}).value_or("")); }
  double readUnusedMs() override { return features.tickMs * parseUnusedTicks(proc_.read({"stat"}).value_or("")); }
  std::optional<DescriptorKinds> readDescriptorKinds(Pid pid) override {
    return procscope::readDescriptorKinds(proc_, pid);
  }

  std::vector<std::uint64_t> readStreams(Pid pid) override { return procscope::readStreams(proc_, pid); }
  std::optional<std::uint64_t> readPeer(int descriptor) override { return procscope::readPeer(descriptor); }
  CpuTime readOwnReaped() override {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    const auto toMs = [](timeval time) { return static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec) / 1e3; };
    return {toMs(usage.ru_utime) + toMs(usage.ru_stime), toMs(usage.ru_utime), toMs(usage.ru_stime)};
  }

  std::string readMembership(Pid pid) override { return std::string(proc_.read({"cgroup", pid}).value_or("")); }
  std::optional<CgroupReading> readCgroup(const std::string& membership) override {
    auto reading = procscope::readCgroup(membership);
    // The topmost cgroup has no count of its own.
    if (reading && std::isnan(reading->oomKills)) {
      reading->oomKills = sumOfLines(proc_.readAll({"vmstat"}).value_or(""), "oom_kill ");
    }
    return reading;
  }

  std::optional<std::uint64_t> readCpuClock(Pid pid) override { return procscope::readCpuClock(pid); }
  Handle armTimer(Pid pid, double everyMs) override { return WakeTimer::arm(pid, everyMs, shared_.timers_); }
  std::optional<Pid> takeFiredTimer() override { return WakeTimer::takeFired(); }

  Handle holdExitStatus(Pid pid, bool isNew) override {
    const bool hasRoom = isNew || 2 * shared_.pidfds_.left() > shared_.mostPidfds_;
    return hasRoom ? ExitStatusHold::open(pid, shared_.pidfds_) : nullptr;
  }
  std::optional<int> readExitStatus(const Resource& held) override {
    return static_cast<const ExitStatusHold&>(held).read();
  }

  bool openJournal(Pid launcher, int descriptor) override {
    return journal_.emplace(pathOf(launcher, "fd/" + std::to_string(descriptor))).isOpen();
  }
  void drainJournal(std::vector<JournalRecord>& records) override { journal_->drain(records); }
  bool recordsPileUp() override { return (events_ && events_->pileUp()) || (journal_ && journal_->pilesUp()); }

  std::size_t roomForEvents() override {
    return static_cast<std::size_t>(std::max(0L, shared_.descriptors_.left()) / events().descriptorsPerThread());
  }
  Attachment attachEvents(Pid tid) override {
    const auto seen = shared_.eventsSeen();
    return seen && !seen->tasks ? Attachment::Unsupported : events().attach(tid);
  }
  // From a container, the records of the rest of the machine are none of our business.
  Attachment attachMachineEvents() override {
    if (!isInFirstPidNamespace()) return Attachment::Denied;
    used_.exitTimes = false;
    return events_.emplace(shared_.descriptors_, shared_.clockOffsetMs(), false).attach(PerfEvents::kMachine);
  }
  void detachEvents() override { events_.reset(); }
  bool drainEvents(std::vector<PerfRecord>& records) override { return events().drain(records); }

 private:
  // stat leaves out the pages that each processor has yet to hand in, and those can be all that a small process has.
  std::uint64_t readSummedRssPages(Pid pid) {
    const double bytes = 1024 * sumOfLines(proc_.read({"status", pid}).value_or(""), "VmRSS:");
    return bytes > 0 ? static_cast<std::uint64_t>(bytes / features.pageBytes) : 0;
  }

  std::string pathOf(Pid pid, const std::string& file) const {
    return shared_.procRoot_ + "/" + std::to_string(pid) + "/" + file;
  }

  bool isInFirstPidNamespace() const {
    constexpr ino_t kFirstPidNamespace = 0xEFFFFFFC;
    struct stat link {};
    return features.ownPids && ::stat(pathOf(features.self, "ns/pid").c_str(), &link) == 0 &&
           link.st_ino == kFirstPidNamespace;
  }

  // Older kernels print a status of 0 and a hidden one alike. The same right decides how a zombie's links fail.
  bool mayInspectZombie(Pid pid) {
    char target = 0;
    return features.fullStat && readlink(pathOf(pid, "cwd").c_str(), &target, 1) < 0 && errno == ENOENT &&
           proc_.read({"stat", pid});
  }

  PerfEvents& events() {
    if (events_) return *events_;
    used_.exitTimes = shared_.provenFeatures().exitTimes;
    return events_.emplace(shared_.descriptors_, shared_.clockOffsetMs(), used_.exitTimes);
  }

  Features used_;
  RealKernel& shared_;
  ProcFs proc_;
  Handle loadavg_;
  std::optional<PerfEvents> events_;
  std::optional<JournalReader> journal_;
  std::optional<UnitCgroup> unit_;
};

RealKernel::RealKernel(const Machine::Settings& settings)
    : procRoot_(settings.procRoot),
      features_(probeFeatures(settings)),
      descriptors_(shareOf(RLIMIT_NOFILE, 1024)),
      mostPidfds_(descriptors_.left() / 4),
      pidfds_(mostPidfds_),
      // Each timer holds one of the user's pending signals.
      timers_(shareOf(RLIMIT_SIGPENDING, 4096)) {}

Features RealKernel::provenFeatures() const {
  Features proven = features_;
  const EventsSeen seen = proven.processEvents ? eventsSeen().value_or(EventsSeen()) : EventsSeen();
  proven.processEvents &= seen.tasks;
  proven.exitTimes &= seen.exitTimes;
  return proven;
}

double RealKernel::clockOffsetMs() const {
  const std::string offsets(ProcFs(procRoot_).read({"timens_offsets", features_.self}).value_or(""));
  double seconds = 0, nanoseconds = 0;
  std::sscanf(offsets.c_str(), "monotonic %*s %*s boottime %lf %lf", &seconds, &nanoseconds);
  return seconds * 1e3 + nanoseconds / 1e6;
}

std::optional<EventsSeen> RealKernel::eventsSeen() const {
  const std::lock_guard<std::mutex> lock(probing_);
  if (!eventsSeen_) eventsSeen_ = probeEvents(clockOffsetMs());
  return eventsSeen_;
}

std::unique_ptr<Kernel> RealKernel::connect() { return std::make_unique<Connection>(*this); }

}  // namespace procscope
