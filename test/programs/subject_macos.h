// The macOS half of subject.cc.
#pragma once

#include <mach-o/dyld.h>
#include <poll.h>
#include <pthread.h>

#include "subject_posix.h"

namespace os {

inline std::string ownPath() {
  char path[4096] = {};
  std::uint32_t size = sizeof path;
  if (_NSGetExecutablePath(path, &size) != 0) std::abort();
  return path;
}

inline std::uint64_t tid() {
  std::uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return id;
}

inline void nameThread(const std::string& name) { pthread_setname_np(name.c_str()); }

// A wait on a descriptor that is always ready, and never used.
inline void callKernel() {
  static thread_local int ends[2] = {-1, -1};
  if (ends[0] < 0 && pipe(ends) != 0) std::abort();
  pollfd output{ends[1], POLLOUT, 0};
  for (int i = 0; i < 100; ++i) poll(&output, 1, -1);
}

inline bool perform(const std::string& step, Script& script) { return performPosix(step, script); }

}  // namespace os
