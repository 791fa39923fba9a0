#pragma once

#include <cstdint>

namespace procscope {

// Names a process within one Source. Unlike a pid it is never reused, and a later one is larger.
using ProcessId = std::uint64_t;
// Stands for any process that is not in the tree.
constexpr ProcessId kOutside = 0;

}  // namespace procscope
