// Turns lifetime readings into figures that start with the capture and never fall.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/readings.h"
#include "core/records.h"

namespace procscope {

// Moves `counted` up to `reading`. The split is coarser than the total and may run ahead of it, so it is held back.
inline void advance(CpuTime& counted, const CpuTime& reading) {
  const CpuTime growth = reading.beyond(counted);
  counted.totalMs += growth.totalMs;
  const double wanted = growth.userMs + growth.kernelMs;
  const double room = counted.totalMs - counted.userMs - counted.kernelMs;
  if (wanted <= 0 || room <= 0) return;
  const double share = std::min(1.0, room / wanted);
  counted.userMs += growth.userMs * share;
  counted.kernelMs += growth.kernelMs * share;
}

template <typename Reading>
class Meter {
 public:
  // Counts from birth, or else from the first reading.
  explicit Meter(bool fromBirth) : fromBirth_(fromBirth) {
    gauges_.fill(kUnknown);
    counters_.fill(kUnknown);
    counterBases_.fill(fromBirth ? 0 : kUnknown);
  }

  // Returns whether anything changed. Any new CPU time was used after `sinceMs`.
  bool update(const Reading& reading, double sinceMs) {
    bool changed = !std::exchange(started_, true);
    if (changed && !fromBirth_) {
      cpuBase_ = reading.cpu;
      runs_ = reading.runs;
    }

    const CpuTime before = cpu_;
    advance(cpu_, reading.cpu.beyond(cpuBase_));
    const bool ran = std::exchange(runs_, reading.runs) < reading.runs || cpu_.totalMs > before.totalMs;
    if (ran && std::isnan(sinceMs_)) sinceMs_ = sinceMs;
    changed |= ran || cpu_.userMs > before.userMs || cpu_.kernelMs > before.kernelMs;
    changed |= std::exchange(state_, reading.state) != reading.state;

    const Gauges gauges = reading.gauges();
    for (std::size_t i = 0; i != gauges.size(); ++i) {
      changed |= gauges[i] != gauges_[i] && !(std::isnan(gauges[i]) && std::isnan(gauges_[i]));
    }
    gauges_ = gauges;

    const Counters counters = reading.counters();
    for (std::size_t i = 0; i != counters.size(); ++i) {
      if (std::isnan(counterBases_[i])) counterBases_[i] = counters[i];
      const double value = counters[i] - counterBases_[i];
      if (std::isnan(value) || value <= counters_[i]) continue;
      counters_[i] = value;
      changed = true;
    }
    unwritten_ |= changed;
    return changed;
  }

  void writeIfChanged(RecordWriter& out, Record kind, double id) {
    if (!std::exchange(unwritten_, false)) return;
    out.begin(kind, {id, std::exchange(sinceMs_, kUnknown), static_cast<double>(state_)});
    out.cpu(cpu_).numbers(gauges_).numbers(counters_);
  }

  const CpuTime& cpu() const { return cpu_; }

 private:
  using Gauges = decltype(Reading().gauges());
  using Counters = decltype(Reading().counters());

  bool fromBirth_;
  bool started_ = false;
  bool unwritten_ = false;
  State state_ = State::Unknown;
  double sinceMs_ = kUnknown;  // known only if it ran since the last record
  double runs_ = 0;
  CpuTime cpuBase_, cpu_;
  Gauges gauges_;
  Counters counterBases_, counters_;
};

}  // namespace procscope
