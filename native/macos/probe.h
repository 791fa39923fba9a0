// What works on this Mac, as tried on our own process.
#pragma once

#include "core/source.h"

namespace procscope {

struct MacFeatures {
  // The time of a thread that keeps running moves at the end of each quantum.
  static constexpr double kClockStepMs = 10;

  // Throws Failure unless the CPU time that libproc gives is that of getrusage.
  static MacFeatures probe(const Machine::Settings& settings);
  Capabilities toCapabilities() const;

  double tickMs = 0;
  unsigned processors = 1;
  bool threads = false;
  bool diskIo = false;
  bool faults = false;
  bool descriptors = false;
  bool load = false;
};

}  // namespace procscope
