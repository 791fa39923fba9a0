// Clocks, sleep and thread set-up on Linux.
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "core/source.h"

namespace procscope {

namespace {

double toMs(const timespec& time) {
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

// A futex takes no descriptor, and its relative timeout ignores the wall clock. Before glibc 2.30, that of
// std::condition_variable does not.
class FutexSleeper final : public Sleeper {
 public:
  void sleep(double ms) override {
    const double untilMs = monotonicMs() + ms;
    while (ms > 0 && interrupted_.exchange(0) == 0) {
      const auto ns = static_cast<long long>(ms * 1e6);
      const timespec timeout{static_cast<time_t>(ns / 1'000'000'000), static_cast<long>(ns % 1'000'000'000)};
      if (syscall(SYS_futex, &interrupted_, FUTEX_WAIT_PRIVATE, 0, &timeout) != 0 && errno == ETIMEDOUT) return;
      ms = untilMs - monotonicMs();
    }
  }

  void interrupt() override {
    interrupted_ = 1;
    syscall(SYS_futex, &interrupted_, FUTEX_WAKE_PRIVATE, 1);
  }

 private:
  std::atomic<int> interrupted_{0};
};

}  // namespace

std::unique_ptr<Sleeper> Sleeper::create() { return std::make_unique<FutexSleeper>(); }

double monotonicMs() {
  timespec time{};
  if (clock_gettime(CLOCK_BOOTTIME, &time) != 0) clock_gettime(CLOCK_MONOTONIC, &time);
  return toMs(time);
}

double threadCpuMs() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return toMs(time);
}

void becomeSamplingThread() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  prctl(PR_SET_NAME, "procscope");
}

}  // namespace procscope
