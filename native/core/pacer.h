// Decides when the next sample is due: on a fixed grid, never in a burst, and within the CPU budget.
#pragma once

#include <algorithm>
#include <cmath>

namespace procscope {

class Pacer {
 public:
  // `spentMs` is the CPU time used so far, which is free: the first reading of a large tree cannot be put off.
  Pacer(double intervalMs, double budgetPercent, double nowMs, double spentMs)
      : intervalMs_(intervalMs),
        share_(budgetPercent / 100),
        deadlineMs_(nowMs),
        lastMs_(nowMs),
        spentMs_(spentMs),
        creditMs_(share_ * kSavingMs) {}

  // Call after each sample, with all the CPU time used so far.
  double nextDeadline(double nowMs, double spentMs) {
    charge(nowMs, spentMs);
    deadlineMs_ += intervalMs_;
    const double affordableMs = nowMs - creditMs_ / share_;
    if (creditMs_ < 0 && affordableMs > deadlineMs_) {
      deadlineMs_ = affordableMs;
      ++throttled_;
    } else if (deadlineMs_ < nowMs) {
      deadlineMs_ += std::ceil((nowMs - deadlineMs_) / intervalMs_) * intervalMs_;
      ++late_;
    }
    return deadlineMs_;
  }

  // Call in its place after a sample that could not wait for the deadline, which stands. Its cost is not charged.
  double sameDeadline(double spentMs) {
    spentMs_ = spentMs;
    return deadlineMs_;
  }

  // Call in its place after other work that the budget pays for. Returns the deadline, which stands.
  double charge(double nowMs, double spentMs) {
    creditMs_ = std::min(creditMs_ + (nowMs - lastMs_) * share_, share_ * kSavingMs) - (spentMs - spentMs_);
    lastMs_ = nowMs;
    return sameDeadline(spentMs);
  }

  // When to read a root between two samples, as it may not live until the next. Infinite if there is no need.
  double nextGlance(double bornMs, double readMs) const {
    const double ageMs = readMs - bornMs;
    const double gapMs = std::max({kShortestGlanceGapMs, ageMs * kGlanceGapOfAge, -creditMs_ / share_});
    return ageMs < kYoungMs && gapMs < intervalMs_ ? readMs + gapMs : INFINITY;
  }

  // Samples that ended after the next one was due.
  double late() const { return late_; }
  // Samples that the budget put off.
  double throttled() const { return throttled_; }

 private:
  // Unused budget is saved for this long, to pay for bursts of work.
  static constexpr double kSavingMs = 1000;
  static constexpr double kYoungMs = 1000;
  static constexpr double kShortestGlanceGapMs = 2;
  static constexpr double kGlanceGapOfAge = 1.0 / 6;

  double intervalMs_, share_, deadlineMs_, lastMs_, spentMs_, creditMs_;
  double late_ = 0;
  double throttled_ = 0;
};

}  // namespace procscope
