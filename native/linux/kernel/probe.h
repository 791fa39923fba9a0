// Finds out which optional parts of the kernel work here.
#pragma once

#include "linux/kernel/features.h"

namespace procscope {

// Throws Failure if /proc cannot be read at all.
Features probeFeatures(const Machine::Settings& settings);

}  // namespace procscope
