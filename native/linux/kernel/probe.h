// Finds out which optional parts of the kernel work here.
#pragma once

#include <optional>

#include "linux/kernel/features.h"

namespace procscope {

// Throws Failure if /proc cannot be read at all.
Features probeFeatures(const Machine::Settings& settings);

// Which records of process events were seen to arrive.
struct EventsSeen {
  bool tasks = false;
  bool exitTimes = false;
};

// Nothing if events cannot be had now. The first perf event on a machine can take tens of milliseconds to open.
std::optional<EventsSeen> probeEvents(double clockOffsetMs);

}  // namespace procscope
