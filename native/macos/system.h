// All that the macOS source reads of the system. A pid can have another owner at each call.
//
// A process can be listed and give no answer, as while it is being made. So `Absent` means that it is gone only if a
// later listing lacks it too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/read.h"
#include "core/readings.h"

namespace procscope {

// What anyone may read of a process, also of a zombie.
struct Entry {
  Pid pid = 0;
  Pid ppid = 0;
  std::uint64_t startUs = 0;  // on the wall clock. With the pid, it says which process this is
  std::string name;           // cut at 31 bytes, or at 16 if it is another user's
  bool stopped = false;
  bool exited = false;
  bool hasExeced = false;
  int waitStatus = 0;  // once it has exited
};

// What only its own user and root may read, also of a zombie. An exec starts its counters again, and those of
// TaskCounts. What they had is not passed on to its parent either.
struct Usage {
  std::uint64_t startTicks = 0;
  std::uint64_t executable = 0;  // a part of its file's UUID
  bool exited = false;           // from the start of its exit, when its counters stop
  CpuTime cpu, reaped;
  double rssBytes = 0, footprintBytes = 0;
  double diskReadBytes = 0, diskWriteBytes = 0;
};

struct TaskCounts {
  std::size_t threads = 0;
  bool isRunning = false;
  double faults = kUnknown, pageIns = kUnknown;
};

struct ThreadSighting {
  std::string name;
  ThreadReading reading;
};

Pid ownPid();
std::uint64_t ownTid();
unsigned countProcessors();
// 0 if it is not known.
int darwinVersion();
std::uint64_t wallClockUs();
// By getrusage, whose units are sure.
double ownCpuMs();
// How long a tick of Usage may be, the likelier first. Under Rosetta the two differ.
std::vector<double> possibleTicksMs();

// In rising order, with zombies. Empty when it fails.
std::vector<Pid> listPids();
Read<Entry> readEntry(Pid pid);
Read<Usage> readUsage(Pid pid, double tickMs);
// Whether its children leave no zombies. macOS adds their time to its account twice.
bool ignoresChildren(Pid pid);
// Joined by NUL, and without the environment.
std::optional<std::string> readArguments(Pid pid);
std::optional<TaskCounts> readTask(Pid pid);
// Empty when it fails.
std::vector<std::uint64_t> listThreads(Pid pid, std::size_t expectedCount);
std::optional<ThreadSighting> readThread(Pid pid, std::uint64_t tid);
// These two are unknown when they fail.
double countDescriptors(Pid pid);
double readIdleMs();

}  // namespace procscope
