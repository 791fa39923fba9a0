#include "windows/win32_thread.h"

#include <algorithm>

#include "core/source.h"
#include "windows/snapshot.h"
#include "windows/win32_process.h"

namespace procscope {

std::unique_ptr<Win32Thread> Win32Thread::open(Pid tid) {
  Handle handle(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, tid));
  return handle ? std::make_unique<Win32Thread>(std::move(handle)) : nullptr;
}

std::optional<TimedHandle::Times> Win32Thread::times() const {
  FILETIME created, exited, kernel, user;
  if (!GetThreadTimes(handle_.get(), &created, &exited, &kernel, &user)) return std::nullopt;
  return Times{toNumber(created), fromWindowsTime(toNumber(user), toNumber(kernel))};
}

std::optional<std::string> Win32Thread::name() const {
  // Server 2016 has it in KernelBase alone.
  static auto* const describe = findFunction<HRESULT WINAPI(HANDLE, PWSTR*)>(L"kernelbase.dll", "GetThreadDescription");
  wchar_t* text = nullptr;
  if (describe == nullptr || FAILED(describe(handle_.get(), &text))) return std::nullopt;
  const std::unique_ptr<void, decltype(&LocalFree)> owner(text, LocalFree);
  return toUtf8(std::wstring_view(text ? text : L""));
}

double Win32Thread::measureCyclesPerMs() {
  constexpr double kSpinMs = 0.25;
  // Losing the processor can only lower the result, so the highest of a few is right.
  double highest = 0;
  for (int round = 0; round < 4; ++round) {
    const Stopwatch clock;
    ULONG64 before = 0, after = 0;
    if (!QueryThreadCycleTime(GetCurrentThread(), &before)) return 0;
    while (clock.nowMs() < kSpinMs) continue;
    if (!QueryThreadCycleTime(GetCurrentThread(), &after)) return 0;
    highest = std::max(highest, static_cast<double>(after - before) / clock.nowMs());
  }
  return highest;
}

}  // namespace procscope
