// perf events that report each fork, exec and exit below some threads, and each ended thread's CPU time. They count
// and never sample, so they need no privilege at perf_event_paranoid 2.
#pragma once

#include <linux/perf_event.h>

#include <memory>
#include <vector>

#include "linux/descriptor.h"
#include "linux/perf_records.h"
#include "linux/quota.h"

namespace procscope {

class PerfEvents {
 public:
  enum class Result { Attached, Gone, Refused, NoRoom };

  explicit PerfEvents(Quota& descriptors);
  ~PerfEvents();

  // Sees a record arrive. The first perf event on a machine can take tens of milliseconds to open.
  static bool workHere();

  long descriptorsPerThread() const { return static_cast<long>(taskRings_.size() + timeRings_.size() + 1); }
  // Covers this thread, and all that it starts from now on.
  Result attach(Pid tid);
  // Appends what has arrived, in order of time. Returns false if a fork, exec or exit was lost.
  bool read(std::vector<TaskRecord>& records);

 private:
  class Ring;
  using Rings = std::vector<std::unique_ptr<Ring>>;  // by processor

  Result open(const perf_event_attr& attributes, Pid tid, Rings& rings, std::size_t pages);

  Quota& descriptors_;
  std::vector<Quota::Lease> leases_;
  std::vector<Descriptor> events_;
  Rings taskRings_, timeRings_;
  std::string bytes_;
};

}  // namespace procscope
