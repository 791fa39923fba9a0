// Clocks, sleep and thread set-up on Windows.
#include "core/source.h"
#include "windows/win32.h"

namespace procscope {

namespace {

// The machine's timer resolution is left alone. Without a high-resolution timer, sleeps end on its ticks.
class TimerSleeper final : public Sleeper {
 public:
  TimerSleeper() {
    if (!timer_) timer_.reset(CreateWaitableTimerW(nullptr, FALSE, nullptr));
    if (!timer_ || !interrupted_) throw Failure("ERR_SAMPLING_FAILED", "cannot create a timer");
  }

  void sleep(double ms) override {
    LARGE_INTEGER due;
    due.QuadPart = -static_cast<LONGLONG>(std::ceil(ms * 1e4));  // negative is relative, and ignores the wall clock
    // Armed for each sleep, as periodic high-resolution timers do not work on every version.
    if (due.QuadPart >= 0 || !SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE)) return;
    const HANDLE either[] = {interrupted_.get(), timer_.get()};
    WaitForMultipleObjects(2, either, FALSE, INFINITE);
  }

  void interrupt() override { SetEvent(interrupted_.get()); }

 private:
  Handle timer_ = createHighResolutionTimer();
  const Handle interrupted_{CreateEventW(nullptr, FALSE, FALSE, nullptr)};
};

}  // namespace

std::unique_ptr<Sleeper> Sleeper::create() { return std::make_unique<TimerSleeper>(); }

double monotonicMs() {
  LARGE_INTEGER count, perSecond;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&perSecond);
  return 1e3 * static_cast<double>(count.QuadPart) / static_cast<double>(perSecond.QuadPart);
}

double threadCpuMs() {
  FILETIME created{}, exited{}, kernel{}, user{};
  GetThreadTimes(GetCurrentThread(), &created, &exited, &kernel, &user);
  return static_cast<double>(toNumber(kernel) + toNumber(user)) / 1e4;
}

void becomeSamplingThread() {
  auto* const describe = findFunction<HRESULT WINAPI(HANDLE, PCWSTR)>(L"kernelbase.dll", "SetThreadDescription");
  if (describe != nullptr) describe(GetCurrentThread(), L"procscope");
}

}  // namespace procscope
