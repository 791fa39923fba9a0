// Clocks, sleep and thread set-up on macOS.
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/source.h"

namespace procscope {

namespace {

double readClockMs(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

class ConditionSleeper final : public Sleeper {
 public:
  void sleep(double ms) override {
    std::unique_lock<std::mutex> lock(mutex_);
    changed_.wait_for(lock, std::chrono::duration<double, std::milli>(ms), [this] { return interrupted_; });
    interrupted_ = false;
  }

  void interrupt() override {
    const std::lock_guard<std::mutex> lock(mutex_);
    interrupted_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool interrupted_ = false;
};

}  // namespace

std::unique_ptr<Sleeper> Sleeper::create() { return std::make_unique<ConditionSleeper>(); }

// On macOS this clock runs while the machine sleeps.
double monotonicMs() { return readClockMs(CLOCK_MONOTONIC_RAW); }

double threadCpuMs() { return readClockMs(CLOCK_THREAD_CPUTIME_ID); }

void becomeSamplingThread() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  pthread_setname_np("procscope");
}

}  // namespace procscope
