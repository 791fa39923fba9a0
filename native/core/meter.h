// Turns lifetime readings into figures that start with the capture and never fall.
#pragma once

#include <algorithm>
#include <array>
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
    values_.fill(kUnknown);
    bases_.fill(fromBirth ? 0 : kUnknown);
  }

  // Returns whether anything changed. Any new CPU time was used after `sinceMs`.
  bool update(Reading reading, double sinceMs) {
    bool changed = !std::exchange(started_, true);
    if (changed && !fromBirth_) {
      cpuBase_ = reading.cpu;
      runs_ = reading.runs;
    }

    const double beforeMs = cpu_.totalMs;
    advance(cpu_, reading.cpu.beyond(cpuBase_));
    const bool ran = std::exchange(runs_, reading.runs) < reading.runs || cpu_.totalMs > beforeMs;
    if (ran) sinceMs_ = std::fmin(sinceMs_, sinceMs);
    changed |= ran;

    reading.cpu = cpu_;
    const auto columns = reading.columns();
    for (std::size_t i = 0; i != columns.size(); ++i) {
      double value = columns[i].value;
      if (columns[i].kind == Column::Time || columns[i].kind == Column::Count) {
        if (std::isnan(bases_[i])) bases_[i] = value;
        value -= bases_[i];
        if (std::isnan(value) || value < values_[i]) continue;
      }
      changed |= value != values_[i] && !(std::isnan(value) && std::isnan(values_[i]));
      values_[i] = value;
    }
    unwritten_ |= changed;
    return changed;
  }

  void writeIfChanged(RecordWriter& out, Record kind, double id) {
    if (!std::exchange(unwritten_, false)) return;
    out.begin(kind, {id, std::exchange(sinceMs_, kUnknown)}).numbers(values_);
  }

  const CpuTime& cpu() const { return cpu_; }

 private:
  bool fromBirth_;
  bool started_ = false;
  bool unwritten_ = false;
  double sinceMs_ = kUnknown;  // known only if it ran since the last record
  double runs_ = 0;
  CpuTime cpuBase_, cpu_;
  std::array<double, kColumnCount<Reading>> bases_, values_;
};

}  // namespace procscope
