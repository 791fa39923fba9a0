// How many processors the machine has. musl's sysconf counts only those that the calling thread may run on.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

namespace procscope {

struct Processors {
  long count = 0;
  long end = 0;  // one past the highest number

  // Sets are listed as 0-3,8. Without /sys, the lines of /proc/stat give those that are online.
  static Processors listedIn(const char* path) {
    using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
    Processors set;
    long first = 0, last = 0;
    if (const File list{std::fopen(path, "re"), std::fclose}) {
      for (int read = 0; (read = std::fscanf(list.get(), "%ld-%ld", &first, &last)) > 0; std::fgetc(list.get())) {
        set.end = (read == 2 ? last : first) + 1;
        set.count += set.end - first;
      }
    } else if (const File stat{std::fopen("/proc/stat", "re"), std::fclose}) {
      for (const char* next = "%*[^\n] cpu%ld"; std::fscanf(stat.get(), next, &last) == 1; ++set.count) {
        set.end = last + 1;
      }
    }
    return set;
  }
};

#ifdef __GLIBC__
constexpr bool kSysconfSeesMachine = true;
#else
constexpr bool kSysconfSeesMachine = false;
#endif

inline long onlineProcessors() {
  const long listed = kSysconfSeesMachine ? 0 : Processors::listedIn("/sys/devices/system/cpu/online").count;
  return listed > 0 ? listed : sysconf(_SC_NPROCESSORS_ONLN);
}

// Every processor has a number below this.
inline long possibleProcessors() {
  const long listed = kSysconfSeesMachine ? 0 : Processors::listedIn("/sys/devices/system/cpu/possible").end;
  return std::max({1L, listed, sysconf(_SC_NPROCESSORS_CONF)});
}

}  // namespace procscope
