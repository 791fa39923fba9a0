// Preloaded into Node to make the system misbehave, as FAULT says:
//   espipe      pread fails on /proc
//   clock-jump  the wall clock leaps an hour ahead each time 200 ms have passed
#include <dlfcn.h>
#include <linux/magic.h>
#include <sys/time.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

bool wanted(const char* fault) {
  const char* const chosen = std::getenv("FAULT");
  return chosen != nullptr && std::strcmp(chosen, fault) == 0;
}

template <typename Function>
Function* original(Function&, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

time_t leapSeconds() {
  static const auto next = original(clock_gettime, "clock_gettime");
  timespec now{};
  next(CLOCK_MONOTONIC, &now);
  static const time_t first = now.tv_sec;
  return wanted("clock-jump") ? 3600 * ((now.tv_sec - first) * 5 + now.tv_nsec / 200'000'000) : 0;
}

}  // namespace

extern "C" ssize_t pread64(int fd, void* buffer, size_t size, off64_t offset) {
  static const auto next = original(pread64, "pread64");
  struct statfs filesystem {};
  if (!wanted("espipe") || fstatfs(fd, &filesystem) != 0 || filesystem.f_type != PROC_SUPER_MAGIC) {
    return next(fd, buffer, size, offset);
  }
  errno = ESPIPE;
  return -1;
}

extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  static const auto next = original(clock_gettime, "clock_gettime");
  const int result = next(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += leapSeconds();
  return result;
}

extern "C" int gettimeofday(timeval* time, void*) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  *time = {now.tv_sec, now.tv_nsec / 1000};
  return 0;
}
