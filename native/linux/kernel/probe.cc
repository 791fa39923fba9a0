#include "linux/kernel/probe.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <system_error>
#include <thread>

#include "linux/kernel/cpu_clock.h"
#include "linux/kernel/events/perf_events.h"
#include "linux/kernel/exit_status.h"
#include "linux/kernel/proc/cgroups.h"
#include "linux/kernel/proc/open_files.h"
#include "linux/kernel/proc/procfs.h"
#include "linux/kernel/processors.h"

namespace procscope {

namespace {

std::optional<Pid> readNewestPid(ProcFs& proc) {
  const auto text = proc.read({"loadavg"});
  return text ? parseNewestPid(*text) : std::nullopt;
}

// Whether a number in a file grows over a short sleep.
bool grows(ProcFs& proc, const ProcPath& path, std::string_view key) {
  const auto value = [&] { return sumOfLines(proc.read(path).value_or(""), key); };
  const double before = value();
  // A sleep can be over before the thread has left its core.
  for (int attempt = 1; attempt <= 4; ++attempt) {
    std::this_thread::sleep_for(std::chrono::microseconds(20 * attempt * attempt));
    if (value() > before) return true;
  }
  return false;
}

// A clock that moves only on ticks cannot show that a process did not run.
bool clocksAreExact() {
  const double first = threadCpuMs();
  const double second = threadCpuMs();
  return first < second && second < threadCpuMs() && readCpuClock(1).has_value();
}

bool schedstatAgreesWithClock(ProcFs& proc, Pid self, Pid tid) {
  const double beforeMs = threadCpuMs();
  const auto schedstat = parseSchedstat(proc.read({"schedstat", self, tid}).value_or(""));
  const double runMs = schedstat ? static_cast<double>(schedstat->runNs) / 1e6 : 0;
  return runMs > 0 && runMs >= beforeMs - 0.001 && runMs <= threadCpuMs();
}

bool keptFilesRefresh(ProcFs& proc, Pid self, Pid tid) {
  const Descriptor kept = proc.open({"stat", self, tid});
  proc.read(kept);
  prctl(PR_SET_NAME, "procscope-probe");
  char text[512];
  const ssize_t size = pread(kept.get(), text, sizeof text, 0);
  return size > 0 && std::string_view(text, static_cast<std::size_t>(size)).find("-probe") != std::string_view::npos;
}

// `tid` is about to wait for us.
bool showsWait(ProcFs& proc, Pid self, Pid tid) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    const auto text = proc.read({"wchan", self, tid});
    if (!text || text->size() > 1) return text.has_value();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return false;
}

// Runs on a new thread, which is the probes' known subject: it was just given an id, and it can be renamed.
void probeOwnThread(Features& features, ProcFs& proc, std::optional<Pid> newestBefore, Pid waiter) {
  becomeSamplingThread();
  const Pid self = features.self;
  const Pid tid = static_cast<Pid>(syscall(SYS_gettid));
  const auto newest = readNewestPid(proc);
  features.newestPid = newestBefore && newest && tid - *newestBefore - 1 < *newest - *newestBefore;
  features.cpuClock = clocksAreExact();
  features.cpuTimers = WakeTimer::firesHere();
  features.children = proc.readAll({"children", self, tid}).has_value();
  features.schedstat = schedstatAgreesWithClock(proc, self, tid);
  features.wakeups = grows(proc, {"status", self, tid}, "voluntary_ctxt_switches:");
  features.io = grows(proc, {"io", self, tid}, "rchar:");
  features.wchan = showsWait(proc, self, waiter);
  features.descriptors = countDescriptors(proc, self) > 0;
  features.cgroups = cgroupsAreMounted() && readCgroup(proc.read({"cgroup", self}).value_or(""));
  features.load = parseIdleMs(proc.read({"uptime"}).value_or("")) > 0;
  features.processEvents = features.exitTimes = true;
  features.exitStatus = ExitStatusHold::worksHere();
  features.pread = keptFilesRefresh(proc, self, tid);
}

// Runs on a new thread, so that the events end with it.
std::optional<EventsSeen> followOwnThread(double clockOffsetMs) {
  Quota plenty(1 << 20);
  PerfEvents events(plenty, clockOffsetMs, true, 1);
  if (events.attach(static_cast<Pid>(syscall(SYS_gettid))) != Attachment::Attached) return std::nullopt;
  long subject = 0;
  std::thread([&] { subject = syscall(SYS_gettid); }).join();
  // A thread can be joined before it has written its last records, but its id lasts until it has.
  for (int attempt = 0; attempt < 2000 && syscall(SYS_tgkill, getpid(), subject, 0) == 0; ++attempt) {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  std::vector<PerfRecord> records;
  events.drain(records);
  EventsSeen seen;
  for (const PerfRecord& record : records)
    (record.kind == PerfRecord::Kind::CpuTime ? seen.exitTimes : seen.tasks) = true;
  return seen;
}

// Our pid can be the same in two namespaces. NSpid, from Linux 4.1, has one for each from that of /proc down to ours.
bool isOwnNamespace(ProcFs& proc, Pid self) {
  const std::string_view status = proc.readAll({"self/status"}).value_or("");
  const std::size_t line = status.find("\nNSpid:\t");
  if (line == std::string_view::npos) return self == static_cast<Pid>(getpid());
  return status.find_first_of("\t\n", line + 8) == status.find('\n', line + 8);
}

// In the /proc of a namespace that we are not in, `self` is there and leads nowhere.
Failure unreadable(const std::string& root) {
  struct stat link {};
  const std::string self = root + "/self";
  if (lstat(self.c_str(), &link) != 0 || stat(self.c_str(), &link) == 0) {
    return {"ERR_SAMPLING_FAILED", "cannot read " + self + "/stat: is /proc mounted?"};
  }
  return {"ERR_SAMPLING_FAILED", root + " belongs to a PID namespace that this process is not in. Enter that too, as " +
                                     "`nsenter --pid` does, or mount our own /proc, as `unshare --mount-proc` does"};
}

}  // namespace

std::optional<EventsSeen> probeEvents(double clockOffsetMs) try {
  // An exception that left a plain thread would end the host.
  return std::async(std::launch::async, followOwnThread, clockOffsetMs).get();
} catch (const std::system_error&) {
  return std::nullopt;  // no thread could be started
}

Features probeFeatures(const Machine::Settings& settings) {
  ProcFs proc(settings.procRoot);
  const auto ownText = proc.read({"self/stat"});
  proc.throwIfShort();
  const auto own = ownText ? parseStat(*ownText) : std::nullopt;
  if (!own) throw unreadable(settings.procRoot);

  Features features;
  features.self = parsePids(ownText->substr(0, ownText->find(' '))).at(0);
  features.fullStat = own->layout != 0;
  features.faults = own->minorFaults > 0;
  features.ownPids = isOwnNamespace(proc, features.self);
  features.tickMs = 1000.0 / static_cast<double>(sysconf(_SC_CLK_TCK));
  features.pageBytes = static_cast<double>(sysconf(_SC_PAGESIZE));
  features.processors = static_cast<unsigned>(onlineProcessors());
  timespec step{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &step);
  features.schedulerTickMs = std::clamp(static_cast<double>(step.tv_nsec) / 1e6, 1.0, features.tickMs);

  // System calls take the pids of our own namespace, so with another's /proc only its files can be used.
  if (features.ownPids) {
    std::async(std::launch::async, probeOwnThread, std::ref(features), std::ref(proc), readNewestPid(proc),
               static_cast<Pid>(syscall(SYS_gettid)))
        .get();
  }
  proc.throwIfShort();

  for (const auto& [name, flag] : kOptionalSources) features.*flag &= !settings.disables(name);
  features.pidfds = !settings.disables("pidfds");
  features.tags = !settings.disables("tags");
  features.cpuTimers &= features.cpuClock;
  features.exitTimes &= features.processEvents;
  features.newestPid &= features.cpuClock;  // the clock tells a new process from a new thread
  return features;
}

}  // namespace procscope
