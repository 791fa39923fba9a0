// What the parts of one capture on Windows share.
#pragma once

#include <cstdint>

#include "core/tracker.h"
#include "windows/features.h"
#include "windows/system.h"

namespace procscope {

struct WindowsContext {
  System& system;
  const WindowsFeatures& features;
  Tracker& tracker;
  double nowMs = 0;  // the time of this sample
};

// Extends a 32-bit counter, which must be read at least once for each time that it wraps.
class WideCounter {
 public:
  double update(std::uint32_t low) { return static_cast<double>(value_ += low - static_cast<std::uint32_t>(value_)); }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace procscope
