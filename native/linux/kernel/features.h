// Which optional parts of the kernel work here. WSL 1 and gVisor have files with constant contents, so each part is
// chosen by seeing it move, never by seeing it exist.
#pragma once

#include "core/source.h"
#include "linux/kernel/proc/parse.h"

namespace procscope {

struct Features {
  bool cpuClock = false;   // other processes' CPU clocks, exact to the nanosecond
  bool cpuTimers = false;  // timers on those clocks
  bool newestPid = false;  // the last field of loadavg
  bool children = false;
  bool schedstat = false;
  bool wakeups = false;  // voluntary context switches in status
  bool wchan = false;
  bool io = false;
  bool faults = false;
  bool descriptors = false;
  bool cgroups = false;
  bool load = false;           // the machine's idle time
  bool exitStatus = false;     // of a process that another has reaped
  bool pread = false;          // a file that is kept open gives fresh contents
  bool processEvents = false;  // worth trying; to see them work takes too long at the start
  bool exitTimes = false;      // the events give each ended thread's CPU time; known once they are attached

  // What killTree tries, and does without where that fails.
  bool pidfds = false;
  bool tags = false;

  Pid self = 0;           // our pid as /proc knows it
  bool ownPids = true;    // /proc is that of our PID namespace, so its pids are those that system calls take
  bool fullStat = false;  // the later fields of stat are real, and no constants
  double tickMs = 10;
  double pageBytes = 4096;
  double schedulerTickMs = 10;
  unsigned processors = 1;

  Capabilities toCapabilities() const;

  CpuTime fromTicks(std::uint64_t user, std::uint64_t kernel) const {
    const double userMs = static_cast<double>(user) * tickMs;
    const double kernelMs = static_cast<double>(kernel) * tickMs;
    return {userMs + kernelMs, userMs, kernelMs};
  }

  void readCounters(const Stat& stat, ProcessReading& reading) const {
    reading.cpu = fromTicks(stat.userTicks, stat.kernelTicks);
    if (!faults) return;
    reading.pageFaults = static_cast<double>(stat.minorFaults + stat.majorFaults);
    reading.majorPageFaults = static_cast<double>(stat.majorFaults);
  }
};

inline constexpr std::pair<const char*, bool Features::*> kOptionalSources[] = {
    {"cpuClock", &Features::cpuClock},
    {"cpuTimers", &Features::cpuTimers},
    {"newestPid", &Features::newestPid},
    {"children", &Features::children},
    {"schedstat", &Features::schedstat},
    {"wakeups", &Features::wakeups},
    {"io", &Features::io},
    {"faults", &Features::faults},
    {"descriptors", &Features::descriptors},
    {"cgroups", &Features::cgroups},
    {"load", &Features::load},
    {"exitStatus", &Features::exitStatus},
    {"pread", &Features::pread},
    {"wchan", &Features::wchan},
    {"processEvents", &Features::processEvents},
    {"exitTimes", &Features::exitTimes},
};

inline Capabilities Features::toCapabilities() const {
  Capabilities capabilities;
  capabilities.sources.emplace_back("stat", true);
  for (const auto& [name, flag] : kOptionalSources) capabilities.sources.emplace_back(name, this->*flag);
  capabilities.clockStepMs = cpuClock ? schedulerTickMs : tickMs;
  return capabilities;
}

}  // namespace procscope
