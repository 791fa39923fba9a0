// What is read seldom, and only findings need. lib/model/resources.ts says what each figure means.
#pragma once

#include <array>
#include <cmath>
#include <string>

#include "core/readings.h"

namespace procscope {

struct Resources {
  double descriptors = kUnknown;
  double descriptorLimit = kUnknown;
  double sockets = kUnknown;
  double directories = kUnknown;
  double sharedBytes = kUnknown;
  double cgroupId = kUnknown;
  double zombies = 0;
  double forked = 0;
  double affinity = kUnknown;

  std::array<double, 9> numbers() const {
    return {descriptors, descriptorLimit, sockets, directories, sharedBytes, cgroupId, zombies, forked, affinity};
  }
};

// A limit is the tightest of its own and its ancestors', and is unknown where there is none.
struct CgroupReading {
  double quotaCores = kUnknown;
  double periods = kUnknown;
  double throttledPeriods = kUnknown;
  double memoryLimitBytes = kUnknown;
  double oomKills = kUnknown;
  double taskLimit = kUnknown;
  std::string path;

  std::array<double, 6> numbers() const {
    return {quotaCores, periods, throttledPeriods, memoryLimitBytes, oomKills, taskLimit};
  }
};

inline bool isSame(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace procscope
