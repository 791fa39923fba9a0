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

  // A child is gone, of whose time `counted` is counted or from before the capture. The `doubtful` part of that
  // belongs to processes that may have been orphaned first, and reaped by an ancestor.
  void expect(const CpuTime& counted, const CpuTime& doubtful) {
    counted_ += counted;
    unconfirmed_ += counted;
    doubtful_ += doubtful;
  }

  // Takes a reading made after the last expect(). Returns the doubtful time that it does not show, which the parent
  // must now expect. Within the reading's precision that is expected twice, which errs toward a lower total.
  CpuTime confirm(const CpuTime& reaped, double tickMs, bool exited) {
    const CpuTime doubtful = exited ? unconfirmed_ : doubtful_;
    const CpuTime stray = doubtful.atMost(counted_.beyond(reaped));
    reaped_ = reaped;
    unconfirmed_ = doubtful_ = {};
    // Each part of the reading is cut to whole ticks. Beyond that, a child was not waited for here.
    counted_ = counted_.atMost(reaped + CpuTime{2 * tickMs, tickMs, tickMs});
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
  CpuTime reaped_, counted_, unconfirmed_, doubtful_;
};

}  // namespace procscope
