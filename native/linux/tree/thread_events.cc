#include "linux/tree/thread_events.h"

#include <algorithm>

namespace procscope {

namespace {
constexpr std::size_t kMostRemembered = 64;
}

void ThreadEvents::attach(Pid tid, double timeMs) {
  live_.insert(tid);
  mostThreads_ = std::max(mostThreads_, live_.size());
  partlyCovered_.erase(tid);
  attachedAtMs_ = timeMs;
}

void ThreadEvents::apply(const PerfRecord& record, const ThreadEvents* maker) {
  switch (record.kind) {
    case PerfRecord::Kind::Fork:
      live_.insert(record.tid);
      mostThreads_ = std::max(mostThreads_, live_.size());
      if (maker != nullptr && (record.timeMs <= maker->attachedAtMs_ || !maker->partlyCovered_.empty())) {
        partlyCovered_.insert(record.tid);
      }
      break;
    case PerfRecord::Kind::Exec:
      // Whichever thread execs takes the id of the main one.
      live_ = {record.pid};
      reportedMs_.clear();
      exitMs_.reset();
      break;
    case PerfRecord::Kind::Exit:
      partlyCovered_.erase(record.tid);
      // In a set-id exec by another thread, that one has taken the main one's id by now.
      if (live_.erase(record.tid) != 0 ? live_.empty() : record.tid == record.pid && live_.size() == 1) {
        exitMs_ = record.timeMs;
      }
      break;
    case PerfRecord::Kind::CpuTime: {
      if (reportedMs_.size() == kMostRemembered) reportedMs_.clear();
      double& knownMs = reportedMs_[{record.tid, record.processor}];
      const double cpuMs = std::max(knownMs, static_cast<double>(record.cpuNs) / 1e6);
      cpuMs_ += cpuMs - std::exchange(knownMs, cpuMs);
      break;
    }
  }
}

}  // namespace procscope
