// Timers go through syscall(), as older C libraries keep their wrappers in librt and hide the thread-id field.
#include "linux/kernel/cpu_clock.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace procscope {

namespace {

// The kernel's struct sigevent.
struct ThreadSignal {
  sigval value;
  int signal;
  int notify;
  int tid;
  char padding[64 - sizeof(sigval) - 3 * sizeof(int)];
};

// What clock_getcpuclockid returns, without its system call.
clockid_t clockOf(Pid pid) { return static_cast<clockid_t>((~pid << 3) | 2); }

// Node cannot listen for real-time signals. Valgrind takes the last one.
int timerSignal() { return SIGRTMAX - 3; }

}  // namespace

std::optional<std::uint64_t> readCpuClock(Pid pid) {
  timespec time;
  if (clock_gettime(clockOf(pid), &time) != 0) return std::nullopt;
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(time.tv_nsec);
}

std::unique_ptr<WakeTimer> WakeTimer::arm(Pid pid, double everyMs, Quota& quota) {
  return create(clockOf(pid), 0, static_cast<long>(everyMs * 1e6), pid, quota);
}

bool WakeTimer::firesHere() {
  // A time that has already passed fires at once.
  Quota one(1);
  const auto timer = create(CLOCK_THREAD_CPUTIME_ID, TIMER_ABSTIME, 0, 1, one);
  return timer && takeFired();
}

std::unique_ptr<WakeTimer> WakeTimer::create(clockid_t clock, int flags, long everyNs, Pid pid, Quota& quota) {
  Quota::Lease lease = quota.take();
  if (!lease) return nullptr;

  ThreadSignal event{};
  event.value.sival_int = static_cast<int>(pid);
  event.signal = timerSignal();
  event.notify = SIGEV_THREAD_ID;
  event.tid = static_cast<int>(syscall(SYS_gettid));
  int id = 0;
  if (syscall(SYS_timer_create, clock, &event, &id) != 0) return nullptr;
  auto timer = std::make_unique<WakeTimer>(id, std::move(lease));

  itimerspec times{};
  times.it_interval.tv_nsec = everyNs;
  times.it_value.tv_nsec = everyNs > 0 ? everyNs : 1;
  if (syscall(SYS_timer_settime, id, flags, &times, nullptr) != 0) return nullptr;
  return timer;
}

std::optional<Pid> WakeTimer::takeFired() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, timerSignal());
  const timespec noWait{};
  siginfo_t info;
  if (sigtimedwait(&signals, &info, &noWait) < 0 || info.si_code != SI_TIMER) return std::nullopt;
  return static_cast<Pid>(info.si_value.sival_int);
}

WakeTimer::~WakeTimer() { syscall(SYS_timer_delete, id_); }

}  // namespace procscope
