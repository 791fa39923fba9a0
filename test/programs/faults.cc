// Preloaded into Node to make the system misbehave, as FAULT says:
//   espipe      pread fails on /proc
//   clock-jump  the wall clock leaps an hour ahead each time 200 ms have passed
//   no-own-cpu  the thread's CPU clock stands still, as one in ticks does for work that falls between them
//   wsl1        /proc and uname are as WSL 1 is reported to have them, and other processes' clocks are missing
//   old-stat    field 35 of stat is 0, as older kernels have it for a zombie
//   rough-rss   field 24 of stat is 0, as Linux since 6.2 can have it for a small process
//   96-cpus     there are 96 processors, and the last is the one that this process is bound to
//   no-seize    ptrace refuses PTRACE_SEIZE, with an error that no fallback follows
//   no-attach   ptrace refuses PTRACE_ATTACH
//   slow-ptrace a tracer loses its core for 2 ms whenever it has resumed a thread
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>

namespace {

constexpr int kProcessors = 96;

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

// A descriptor on fixed text, which pread does not refresh.
int fileWith(const std::string& text) {
  const int fd = memfd_create("fake", MFD_CLOEXEC);
  return pwrite(fd, text.data(), text.size(), 0) < 0 ? -1 : fd;
}

template <typename Change>
std::string changeStat(const std::string& real, Change change) {
  std::string text = real.substr(0, real.rfind(')') + 1);
  std::istringstream fields(real.substr(text.size()));
  std::string field;
  for (int number = 3; fields >> field; ++number) text += " " + change(number, field);
  return text + "\n";
}

std::string asOnWsl1(const std::string& file, const std::string& real) {
  if (file == "loadavg") return "0.52 0.58 0.59 1/5 99\n";
  if (file == "schedstat") return "0 0 0\n";
  if (file == "status") {
    return real.substr(0, real.find("voluntary_ctxt")) +
           "voluntary_ctxt_switches:\t150\nnonvoluntary_ctxt_switches:\t545\n";
  }
  return changeStat(real, [](int number, const std::string& field) -> std::string {
    const bool zero = (number >= 10 && number <= 13) || number >= 26;
    return zero ? "0" : number == 19 ? "4294967295" : number == 23 ? "18446744072102371328" : field;
  });
}

std::string withZero(int zeroed, const std::string& real) {
  return changeStat(real, [=](int number, const std::string& field) { return number == zeroed ? "0" : field; });
}

}  // namespace

extern "C" int open64(const char* path, int flags, ...) {
  static const auto next = original(open64, "open64");
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  const std::string name = std::strncmp(path, "/proc/", 6) == 0 ? std::strrchr(path, '/') + 1 : "";
  const int zeroed = name != "stat" ? 0 : wanted("old-stat") ? 35 : wanted("rough-rss") ? 24 : 0;
  const std::string file = zeroed != 0 || wanted("wsl1") ? name : "";
  const bool absent =
      file == "io" || file == "children" || file == "smaps_rollup" || file == "wchan" || file == "syscall";
  const int fd = next(absent ? "/proc/absent" : path, flags, mode);
  if (fd < 0 || (file != "stat" && file != "status" && file != "schedstat" && file != "loadavg")) return fd;
  char real[4096];
  const ssize_t size = read(fd, real, sizeof real);
  close(fd);
  errno = ESRCH;
  if (size <= 0) return -1;
  const std::string text(real, static_cast<std::size_t>(size));
  return fileWith(zeroed != 0 ? withZero(zeroed, text) : asOnWsl1(file, text));
}

extern "C" int uname(utsname* names) {
  const int result = original(uname, "uname")(names);
  if (wanted("wsl1")) std::strcpy(names->release, "4.4.0-16299-Microsoft");
  return result;
}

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
  const int result = next(clock < 0 && wanted("wsl1") ? 1000 : clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += leapSeconds();
  if (clock == CLOCK_THREAD_CPUTIME_ID && wanted("no-own-cpu")) *time = {};
  return result;
}

extern "C" long sysconf(int name) {
  static const auto next = original(sysconf, "sysconf");
  return (name == _SC_NPROCESSORS_CONF || name == _SC_NPROCESSORS_ONLN) && wanted("96-cpus") ? kProcessors : next(name);
}

extern "C" long syscall(long number, ...) {
  static const auto next = original(syscall, "syscall");
  va_list rest;
  va_start(rest, number);
  long words[6];
  for (long& word : words) word = va_arg(rest, long);
  va_end(rest);

  perf_event_attr attributes{};
  const auto processor = static_cast<int>(words[2]);
  if (number == SYS_perf_event_open && wanted("96-cpus") && processor >= 0 && processor < kProcessors) {
    // The others get a real event, with a real ring, that never reports.
    attributes = *reinterpret_cast<const perf_event_attr*>(words[0]);
    if (processor != kProcessors - 1) attributes.disabled = 1;
    words[0] = reinterpret_cast<long>(&attributes);
    words[2] = sched_getcpu();
  }
  return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

extern "C" long ptrace(__ptrace_request request, ...) {
  static const auto next = original(ptrace, "ptrace");
  va_list rest;
  va_start(rest, request);
  const pid_t pid = va_arg(rest, pid_t);
  void* const address = va_arg(rest, void*);
  void* const data = va_arg(rest, void*);
  va_end(rest);
  const bool refused = request == PTRACE_SEIZE ? wanted("no-seize") : request == PTRACE_ATTACH && wanted("no-attach");
  if (refused) return errno = EPERM, -1;
  const long result = next(request, pid, address, data);
  if ((request == PTRACE_SYSCALL || request == PTRACE_DETACH) && wanted("slow-ptrace")) usleep(2000);
  return result;
}

extern "C" int gettimeofday(timeval* time, void*) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  *time = {now.tv_sec, now.tv_nsec / 1000};
  return 0;
}
