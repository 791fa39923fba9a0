// perf events that report each fork, exec and exit below some threads, and each ended thread's CPU time. They count
// and never sample, so they need no privilege at perf_event_paranoid 2.
#pragma once

#include <linux/perf_event.h>

#include <memory>
#include <vector>

#include "linux/kernel/descriptor.h"
#include "linux/kernel/kernel.h"
#include "linux/kernel/quota.h"

namespace procscope {

class PerfEvents {
 public:
  // Room for about 2,000 processes on one processor between two samples. Users may lock 516 KiB for each processor.
  static constexpr std::size_t kTaskRingBytes = 256 * 1024;
  // In place of a thread: all that runs on the machine. That takes privilege, and gives no times.
  static constexpr Pid kMachine = static_cast<Pid>(-1);

  // `clockOffsetMs` is how far our time namespace is ahead of the kernel's clock, which records are stamped with.
  // A ring takes at least one page.
  PerfEvents(Quota& descriptors, double clockOffsetMs, bool withTimes, std::size_t taskRingBytes = kTaskRingBytes);
  ~PerfEvents();

  long descriptorsPerThread() const { return static_cast<long>(taskRings_.size() + timeRings_.size() + 1); }
  // Covers this thread, and all that it starts from now on.
  Attachment attach(Pid tid);
  // As Kernel::drainEvents.
  bool drain(std::vector<PerfRecord>& records);
  // Whether a ring of forks, execs and exits is a quarter full.
  bool pileUp() const;

 private:
  class Ring;
  using Rings = std::vector<std::unique_ptr<Ring>>;  // by processor

  Attachment openAll(Pid tid);
  Attachment open(const perf_event_attr& attributes, Pid tid, Rings& rings, std::size_t pages);
  Attachment openMachine();
  void closeAll();
  bool keepsItsProcessors(double nowMs);
  bool readRings();

  Quota& descriptors_;
  double clockOffsetMs_;
  std::size_t taskRingPages_;
  bool attached_ = false;
  long onlineProcessors_ = 0;  // 0 unless the machine is covered
  double countedAtMs_ = 0;
  std::vector<Quota::Lease> leases_;
  std::vector<Descriptor> events_;
  Rings taskRings_, timeRings_;
  std::string bytes_;
  std::vector<PerfRecord> undelivered_;
};

}  // namespace procscope
