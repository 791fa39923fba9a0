// One process of the tree on Windows, read from snapshots and, between them, through its handle.
#pragma once

#include <memory>
#include <optional>

#include "core/high_water_mark.h"
#include "core/source.h"
#include "windows/bursts.h"
#include "windows/context.h"
#include "windows/snapshot.h"
#include "windows/threads.h"

namespace procscope {

class WindowsProcess {
 public:
  // CPU time that the first reading finds in a newborn was used after `sinceMs`.
  WindowsProcess(WindowsContext& context, Birth birth, std::uint64_t createTime, std::unique_ptr<ProcessHandle> handle,
                 double sinceMs);

  void read(const ProcessEntry& entry, double takenAtMs);
  // For one of which only the pid was known.
  void identify(const ProcessEntry& entry, WindowsProcess* itsParent, std::unique_ptr<ProcessHandle> handle);
  // For one that was found so early that its name or command line could not be read.
  void name(std::string name);
  // Reads its totals and its running threads through handles, unless it has been idle for long and was looked at
  // lately.
  void poll(bool force);
  // Adds its part of the uncharged time, if it ran before the last snapshot.
  void estimate(const UnchargedBursts& bursts);
  // Asks the handle. Without one, only a snapshot can tell.
  bool hasExited() const { return handle_ && handle_->exitCode(); }
  // Reports its final times and its exit. It keeps its handle, and so its pid.
  void finish();

  bool alive() const { return tracked != nullptr; }
  bool pollable() const { return handle_ && context_.features.handleTimes; }
  // Whether it has been using time that only snapshots show.
  bool lags() const { return lags_; }
  bool nameless() const { return nameless_; }
  bool hasHandle() const { return handle_ != nullptr; }
  // Since its birth, with no estimate.
  const CpuTime& charged() const { return charged_; }
  const CycleAccount& cycleAccount() const { return account_; }

  const Pid pid;
  Pid ppid;
  std::uint64_t createTime;
  const double foundAtMs;
  ProcessRef tracked;
  ProcessRef announced;  // the same, also after its exit
  // Those of its descendants that were created before this count from their first reading.
  std::uint64_t joinTime = 0;
  WindowsProcess* parent = nullptr;  // while both are alive
  double finishedAtMs = 0;
  double listedAtMs = -1;  // of the last snapshot that had it
  bool inJob = false;
  bool isHeld = false;  // so its final times are promised

 private:
  // As a snapshot had it.
  struct Listed {
    CpuTime cpu;
    std::uint64_t cycles = 0;
    double atMs = 0;
  };

  void readTimes();
  void noteCycles(const Listed& now);
  void charge(const CpuTime& cpu);
  void report(double sinceMs);

  WindowsContext& context_;
  const bool fromBirth_;
  std::unique_ptr<ProcessHandle> handle_;
  WindowsThreads threads_;
  ProcessReading reading_;
  CpuTime charged_;
  Listed listed_;
  CycleAccount account_;
  HighWaterMark peak_{fromBirth_};
  WideCounter pageFaults_, hardFaults_;
  double lookedAtMs_;
  double chargedAtMs_;
  double nextResourcesMs_ = 0;
  std::optional<double> cycledSinceMs_;  // if the last snapshot showed new cycles
  bool nameless_;
  bool wasListed_ = false;
  bool lags_ = false;
};

}  // namespace procscope
