// The threads of one process.
//
// Their run times add up to the process's CPU clock. So when that clock moves, threads are read, those that ran
// last first, only until the movement is explained.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/tracker.h"
#include "linux/kernel/kernel.h"
#include "linux/schedule/depth.h"

namespace procscope {

// The time in which what a reading finds was used.
struct Span {
  double sinceMs;
  double nowMs;
};

class Threads {
 public:
  // What is known of their process.
  struct Owner {
    std::optional<std::uint64_t> clockNs;  // without one, every thread is read
    std::uint64_t threadCount;
    bool fromBirth;
    bool hidesWaits;
  };

  Threads(Kernel& kernel, Tracker& tracker, Pid pid, ProcessRef process)
      : kernel_(kernel), tracker_(tracker), pid_(pid), process_(std::move(process)) {}

  // Reads the run times of the threads that ran, if that is cheap.
  void followClock(std::uint64_t clockNs, const Span& span) { follow(clockNs, Depth::Clock, span); }
  // Also finds new and ended threads, and reads their other files.
  void readDetails(const Owner& owner, Depth depth, const Span& span);
  // The I/O of the threads alone; that of the process includes the children it has reaped.
  IoCounts readOwnIo();
  void closeFiles();

  std::size_t count() const { return threads_.size(); }

 private:
  struct Thread {
    Pid tid = 0;
    ThreadRef tracked;
    ThreadReading reading;
    std::unique_ptr<IoCounts> io;  // few processes need it
    Kernel::Handle schedstat;
    std::optional<std::uint64_t> startTicks;
    std::uint64_t runNs = 0;
    std::uint64_t detailedNs = 0;  // runNs when its files were last read
    double readAtMs = 0;
    double ranAtMs = -1e9;
    double detailedAtMs = 0;
    double detailedSwitches = -1;
    bool young = false;  // its creator may be about to name it
    bool ended = false;
  };

  void list(bool fromBirth, std::uint64_t expectedCount, double nowMs);
  void add(Pid tid, bool fromBirth, double nowMs);
  void follow(std::optional<std::uint64_t> clockNs, Depth depth, const Span& span);
  bool explain(std::uint64_t clockNs, Depth depth, const Span& span);
  static bool filesAreDue(const Thread& thread, double nowMs);
  void readRunTime(Thread& thread, const Span& span, bool keepOpen);
  void readFiles(Thread& thread, const Span& span);
  void readIo(Thread& thread);
  void end(Thread& thread);

  Kernel& kernel_;
  Tracker& tracker_;
  Pid pid_;
  ProcessRef process_;
  std::vector<Thread> threads_;
  std::uint64_t explainedNs_ = 0;  // the part of the process's clock that needs no further reading
  double searchedAtMs_ = -1e9;
  std::optional<IoCounts> ownIo_;  // kept up to date once it has been asked for
  bool waitsHidden_ = false;
};

}  // namespace procscope
