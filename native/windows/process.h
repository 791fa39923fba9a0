// One process of the tree on Windows, read from snapshots and, between them, through its handle.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "core/high_water_mark.h"
#include "core/source.h"
#include "windows/features.h"
#include "windows/snapshot.h"
#include "windows/system.h"

namespace procscope {

struct WindowsContext {
  System& system;
  const WindowsFeatures& features;
  Tracker& tracker;
  double nowMs = 0;  // the time of this sample
};

// Extends a 32-bit counter, which must be read at least once for each time that it wraps.
class WideCounter {
 public:
  double update(std::uint32_t low) { return static_cast<double>(value_ += low - static_cast<std::uint32_t>(value_)); }

 private:
  std::uint64_t value_ = 0;
};

class WindowsProcess {
 public:
  // CPU time that the first reading finds in a newborn was used after `sinceMs`.
  WindowsProcess(WindowsContext& context, Birth birth, std::uint64_t createTime, std::unique_ptr<ProcessHandle> handle,
                 double sinceMs);

  void read(const ProcessEntry& entry, double takenAtMs);
  // For one that was found so early that its name or command line could not be read.
  void name(std::string name);
  // Reads its totals through the handle, unless it has been idle for long and was looked at lately.
  void poll(bool force);
  // Asks the handle. Without one, only a snapshot can tell.
  bool hasExited() const { return handle_ && handle_->exitCode(); }
  // Reports its final times and its exit. It keeps its handle, and so its pid.
  void finish();

  bool alive() const { return tracked != nullptr; }
  bool pollable() const { return handle_ && context_.features.handleTimes; }
  bool nameless() const { return nameless_; }
  bool hasHandle() const { return handle_ != nullptr; }
  const CpuTime& lifetimeCpu() const { return reading_.cpu; }

  const Pid pid;
  const Pid ppid;
  std::uint64_t createTime;
  const double foundAtMs;
  ProcessRef tracked;
  WindowsProcess* parent = nullptr;  // while both are alive
  double finishedAtMs = 0;
  double listedAtMs = -1;  // of the last snapshot that had it
  bool inJob = false;

 private:
  struct Thread {
    ThreadRef tracked;
    std::uint64_t createTime = 0;
    WideCounter contextSwitches;
    double foundAtMs = 0;
    double namedAtMs = 0;
    double listedAtMs = 0;
    double cpuMs = -1;
    std::uint32_t switches = 0;
  };

  void readThread(const ThreadEntry& entry, double takenAtMs);
  void report(const CpuTime& cpu, std::uint64_t cycles, double atMs);

  WindowsContext& context_;
  const bool fromBirth_;
  std::unique_ptr<ProcessHandle> handle_;
  ProcessReading reading_;
  HighWaterMark peak_{fromBirth_};
  WideCounter pageFaults_, hardFaults_;
  std::unordered_map<Pid, Thread> threads_;
  std::uint64_t cycles_ = 0;
  double lookedAtMs_;
  double threadsReadAtMs_;
  double ranAtMs_;
  bool nameless_;
  bool threadsKnown_ = false;
};

}  // namespace procscope
