// Parsers for the text of /proc files. Pure; field numbers are those of proc_pid_stat(5).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/readings.h"

namespace procscope {

// The kernel cuts the name of a process here.
constexpr std::size_t kNameBytes = 15;

// Times are in clock ticks.
struct Stat {
  std::string name;                     // 2
  char state = '?';                     // 3
  Pid ppid = 0;                         // 4
  Pid session = 0;                      // 6
  bool exiting = false;                 // 9, PF_EXITING
  bool forked = false;                  // 9, PF_FORKNOEXEC
  bool kernelThread = false;            // 9, PF_KTHREAD
  std::uint64_t minorFaults = 0;        // 10
  std::uint64_t reapedMinorFaults = 0;  // 11
  std::uint64_t majorFaults = 0;        // 12
  std::uint64_t userTicks = 0;          // 14
  std::uint64_t kernelTicks = 0;        // 15
  std::uint64_t reapedUserTicks = 0;    // 16
  std::uint64_t reapedKernelTicks = 0;  // 17
  std::uint64_t threadCount = 0;        // 20
  std::uint64_t startTicks = 0;         // 22
  std::uint64_t rssPages = 0;           // 24
  std::uint64_t rssLimit = 0;           // 25, in bytes
  std::uint64_t layout = 0;             // a digest of 26, 27, 28, 48 and 49, which exec changes; 0 where hidden
  bool ignoresChildren = false;         // 33 has SIGCHLD, so their time never joins 16 and 17
  bool isThread = false;                // 38 is -1 for any but the main one. /proc answers for its id too
  std::optional<int> waitStatus;        // 52

  // A zombie with other threads is a process whose main thread alone has ended.
  bool exited() const { return state == 'Z' && threadCount <= 1; }
  // Of its main thread, at least.
  bool isEnding() const { return exiting || state == 'Z'; }
  // Its parent has waited for it, and has its times.
  bool reaped() const { return state == 'X' || state == 'x'; }
  // A process can be seen before its fork is complete, but cannot run before that. Running causes page faults.
  bool hasRun() const { return minorFaults > 0; }
  bool hasReapedChildren() const { return reapedMinorFaults + reapedUserTicks + reapedKernelTicks > 0; }
};

struct Schedstat {
  std::uint64_t runNs = 0;
  std::uint64_t runQueueNs = 0;
  std::uint64_t timeslices = 0;
};

struct Status {
  double tgid = kUnknown;
  double voluntarySwitches = kUnknown;
  double involuntarySwitches = kUnknown;
  double peakRssBytes = kUnknown;
  double tracerPid = kUnknown;
  double anonymousBytes = kUnknown;
};

std::optional<Stat> parseStat(std::string_view text);
std::optional<Schedstat> parseSchedstat(std::string_view text);
Status parseStatus(std::string_view text);
IoCounts parseIo(std::string_view text);
// The sum of the numbers on the lines that start with `key`, as in status, io and smaps; unknown if there is none.
double sumOfLines(std::string_view text, std::string_view key);
// The second field of uptime; unknown where it is 0, as under gVisor.
double parseIdleMs(std::string_view text);
// The idle, iowait and steal of all processors, from the first line of /proc/stat; unknown where that is 0.
double parseUnusedTicks(std::string_view text);
// The last field of loadavg.
std::optional<Pid> parseNewestPid(std::string_view text);
std::vector<Pid> parsePids(std::string_view text);
// Joined by NUL; nothing for a kernel thread, a zombie, or a process in the middle of exec.
std::optional<std::string> parseCmdline(std::string_view text);

State toState(char letter);

}  // namespace procscope
