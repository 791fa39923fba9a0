#include "linux/kernel/probe.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

#include "linux/kernel/cpu_clock.h"
#include "linux/kernel/exit_status.h"
#include "linux/kernel/procfs.h"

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
  features.processEvents = true;
  features.exitStatus = ExitStatusHold::worksHere();
  features.pread = keptFilesRefresh(proc, self, tid);
}

}  // namespace

Features probeFeatures(const Machine::Settings& settings) {
  ProcFs proc(settings.procRoot);
  const auto ownText = proc.read({"self/stat"});
  proc.throwIfShort();
  const auto own = ownText ? parseStat(*ownText) : std::nullopt;
  if (!own) throw Failure("ERR_SAMPLING_FAILED", "cannot read " + settings.procRoot + "/self/stat: is /proc mounted?");

  Features features;
  features.self = parsePids(ownText->substr(0, ownText->find(' '))).at(0);
  features.fullStat = own->layout != 0;
  features.faults = own->minorFaults > 0;
  features.tickMs = 1000.0 / static_cast<double>(sysconf(_SC_CLK_TCK));
  features.pageBytes = static_cast<double>(sysconf(_SC_PAGESIZE));
  features.processors = static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN));
  timespec step{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &step);
  features.schedulerTickMs = std::clamp(static_cast<double>(step.tv_nsec) / 1e6, 1.0, features.tickMs);

  // System calls take the pids of our own namespace, so with another's /proc only its files can be used.
  if (features.self == static_cast<Pid>(getpid())) {
    std::async(std::launch::async, probeOwnThread, std::ref(features), std::ref(proc), readNewestPid(proc),
               static_cast<Pid>(syscall(SYS_gettid)))
        .get();
  }
  proc.throwIfShort();

  for (const auto& [name, flag] : kOptionalSources) features.*flag &= !settings.disables(name);
  features.cpuTimers &= features.cpuClock;
  features.newestPid &= features.cpuClock;  // the clock tells a new process from a new thread
  return features;
}

}  // namespace procscope
