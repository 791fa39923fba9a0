// Finds the CPU time of children that ended between samples, without counting any twice.
//
// When a parent waits for a child, the kernel adds all of the child's time, and that of the children it had waited
// for, to the parent's reaped time. What we have not counted of that is the surplus.
#pragma once

#include "core/readings.h"

namespace procscope {

class Account {
 public:
  // Leaves out what was reaped before the capture.
  void startAt(const CpuTime& reaped) { reaped_ = counted_ = reaped; }

  // A child is gone, of whose time `counted` is counted or from before the capture.
  void expect(const CpuTime& counted) {
    counted_ += counted;
    unconfirmed_ += counted;
  }

  // Takes a reading made after the last expect(). Returns the expected time that did not arrive: nobody waited for
  // that child, or an ancestor adopted it first and will receive its time.
  CpuTime confirm(const CpuTime& reaped, double tickMs) {
    reaped_ = reaped;
    unconfirmed_ = {};
    // Each part of the kernel's figure is cut to whole ticks.
    const CpuTime most = reaped + CpuTime{2 * tickMs, tickMs, tickMs};
    const CpuTime stray = counted_.beyond(most);
    counted_ = counted_.beyond(stray);
    return stray;
  }

  // Counts and returns the surplus in `reaped`, less what is `reserved` for children that may have ended up here.
  // Every child that was reaped before that reading must have been passed to expect().
  CpuTime claim(const CpuTime& reaped, const CpuTime& reserved) {
    const CpuTime surplus = reaped.beyond(counted_ + reserved);
    counted_ += surplus;
    return surplus;
  }

  const CpuTime& reaped() const { return reaped_; }
  const CpuTime& counted() const { return counted_; }
  const CpuTime& unconfirmed() const { return unconfirmed_; }
  bool hasSurplus() const {
    const CpuTime surplus = reaped_.beyond(counted_);
    return surplus.totalMs + surplus.userMs + surplus.kernelMs > 0.001;
  }

 private:
  CpuTime reaped_, counted_, unconfirmed_;
};

}  // namespace procscope
