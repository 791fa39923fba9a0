// Adds up the event records of one process's threads: whether any is left, and what the ended ones used.
#pragma once

#include <map>
#include <optional>
#include <unordered_set>
#include <utility>

#include "linux/kernel/events/perf_records.h"

namespace procscope {

class ThreadEvents {
 public:
  // The thread was already running, and reports from `timeMs` on.
  void attach(Pid tid, double timeMs);
  // Takes a record of this process. For a Fork, `maker` has the events of the process that made the thread, if any.
  void apply(const PerfRecord& record, const ThreadEvents* maker);
  void noteChild(double timeMs) { firstForkMs_ = firstForkMs_.value_or(timeMs); }

  bool covers(Pid tid) const { return live_.count(tid) != 0 && partlyCovered_.count(tid) == 0; }
  // When its last thread ended. A set-id exec looks the same.
  const std::optional<double>& exitMs() const { return exitMs_; }
  const std::optional<double>& firstForkMs() const { return firstForkMs_; }
  // Of the threads that have ended. It is 0 on kernels that send no such record.
  double cpuMs() const { return cpuMs_; }
  std::size_t mostThreads() const { return mostThreads_; }

 private:
  std::unordered_set<Pid> live_;
  // Events are opened one processor at a time, and a thread that is born meanwhile inherits only some.
  std::unordered_set<Pid> partlyCovered_;
  double attachedAtMs_ = 0;
  std::size_t mostThreads_ = 1;
  // By thread and processor. A thread that was attached just after it had inherited our events reports all twice.
  std::map<std::pair<Pid, std::uint32_t>, double> reportedMs_;
  double cpuMs_ = 0;
  std::optional<double> firstForkMs_, exitMs_;
};

}  // namespace procscope
