// Estimates, from cycle counts, the CPU time that Windows charges to nobody.
//
// Time is charged to whoever runs at a tick of the clock. Work that a timer starts at one tick, and that is over before
// the next, is never charged, however often it comes. Other work is charged too much or too little by chance, and
// making up for only the latter would inflate the total. So time is added only while all the processes together are
// short of more than chance explains.
#pragma once

#include <algorithm>
#include <cmath>

#include "windows/snapshot.h"

namespace procscope {

// Of one process in this capture, as of the last snapshot.
struct CycleAccount {
  double cycleMs = 0;
  double chargedMs = 0;
  double estimatedMs = 0;

  // Its small errors, such as the time of interrupts, would drown the others' bursts.
  bool isChargedWell() const { return cycleMs > 1000 && chargedMs >= 0.75 * cycleMs; }
  double shortMs() const { return isChargedWell() ? 0 : std::max(0.0, cycleMs - chargedMs - estimatedMs); }
};

class UnchargedBursts {
 public:
  void add(const CycleAccount& account) {
    if (account.isChargedWell()) return;
    cycleMs_ += account.cycleMs;
    chargedMs_ += account.chargedMs;
    estimatedMs_ += account.estimatedMs;
    shortMs_ += account.shortMs();
  }

  // What to add to the estimate of one of the accounts, once all have been added.
  double dueMs(const CycleAccount& account) const {
    const double chanceMs = 3 * std::sqrt(cycleMs_ * kClockStepMs) + kRateError * cycleMs_;
    const double missingMs = cycleMs_ - chargedMs_;
    if (missingMs <= chanceMs || missingMs <= estimatedMs_ || shortMs_ <= 0) return 0;
    return account.shortMs() * (missingMs - estimatedMs_) / shortMs_;
  }

 private:
  static constexpr double kRateError = 0.1;

  double cycleMs_ = 0, chargedMs_ = 0, estimatedMs_ = 0, shortMs_ = 0;
};

}  // namespace procscope
