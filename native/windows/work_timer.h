// Times a piece of work on this thread. CPU time moves in steps that are too coarse for that, so it goes by the wall
// clock, short of what the CPU time rules out: a stall, such as a paused machine, is no cost to be paid back.
#pragma once

#include <algorithm>

#include "core/source.h"
#include "windows/snapshot.h"

namespace procscope {

class WorkTimer {
 public:
  double spentMs() const {
    const double wallMs = wall_.nowMs();
    return wallMs <= kClockStepMs ? wallMs : std::min(wallMs, threadCpuMs() - startCpuMs_ + kClockStepMs);
  }

 private:
  const double startCpuMs_ = threadCpuMs();
  const Stopwatch wall_{};
};

}  // namespace procscope
