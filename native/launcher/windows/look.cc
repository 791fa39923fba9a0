#include "launcher/windows/look.h"

#include <chrono>
#include <cstdlib>
#include <map>

#include "launcher/windows/stubs.h"
#include "launcher/windows/suspender.h"

namespace procscope {

namespace {

using Clock = std::chrono::steady_clock;

constexpr unsigned kMostStops = 32;
constexpr auto kLongestHeld = std::chrono::milliseconds(10);
constexpr auto kLongestLook = std::chrono::milliseconds(250);

struct Look {
  DWORD refusal = 0;
  unsigned stops = 0;
  std::map<std::string_view, unsigned> calls;
};

// It makes its commonest calls from wow64cpu.dll, where they have no names, so the others would get all the blame.
bool is32Bit(DWORD pid) {
  const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  BOOL wow64 = FALSE;
  return process && IsWow64Process(process.get(), &wow64) && wow64;
}

class Looker {
 public:
  explicit Looker(std::unique_ptr<Suspender> suspender) : suspender_(std::move(suspender)) {}

  Look look(DWORD pid, DWORD tid) {
    Look look;
    const DWORD rights = suspender_->rights() | THREAD_GET_CONTEXT | THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE;
    const Handle thread(OpenThread(rights, FALSE, tid));
    if (!thread) look.refusal = GetLastError();
    if (thread && GetProcessIdOfThread(thread.get()) != pid) look.refusal = ERROR_INVALID_PARAMETER;
    if (look.refusal == 0 && is32Bit(pid)) look.refusal = ERROR_EXE_MACHINE_TYPE_MISMATCH;

    const auto latest = Clock::now() + kLongestLook;
    Clock::duration held{};
    while (look.refusal == 0 && look.stops < kMostStops && held < kLongestHeld && Clock::now() < latest) {
      const auto start = Clock::now();
      look.refusal = stop(thread.get(), look);
      held += Clock::now() - start;
      pause();
    }
    // A thread that is ending refuses everything.
    if (look.refusal != 0 && thread && WaitForSingleObject(thread.get(), 100) == WAIT_OBJECT_0) {
      look.refusal = ERROR_INVALID_PARAMETER;
    }
    return look;
  }

 private:
  DWORD stop(HANDLE thread, Look& look) {
    CONTEXT context{};
    context.ContextFlags = CONTEXT_CONTROL;
    if (const DWORD refusal = suspender_->suspend(thread)) return refusal;
    const DWORD refusal = GetThreadContext(thread, &context) ? 0 : GetLastError();
    suspender_->resume(thread);
    if (refusal != 0) return refusal;
    ++look.stops;
#if defined(_M_ARM64) || defined(__aarch64__)
    const std::string_view name = stubs_.nameAt(context.Pc);
#elif defined(_WIN64)
    const std::string_view name = stubs_.nameAt(context.Rip);
#else
    const std::string_view name = stubs_.nameAt(context.Eip);
#endif
    if (!name.empty()) ++look.calls[name];
    return 0;
  }

  // The thread must run between two stops, or both find it in the same place.
  void pause() const {
    LARGE_INTEGER due;
    due.QuadPart = -10'000;
    const bool armed = timer_ && SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE);
    armed ? static_cast<void>(WaitForSingleObject(timer_.get(), INFINITE)) : Sleep(1);
  }

  const std::unique_ptr<Suspender> suspender_;
  const Stubs stubs_;
  const Handle timer_ = createHighResolutionTimer();
};

DWORD WINAPI sleepForEver(void*) {
  Sleep(INFINITE);
  return 0;
}

// The thread takes a moment to reach its call.
bool namesAKnownCall(Looker& looker, DWORD sleeper) {
  for (const auto latest = Clock::now() + std::chrono::seconds(2); Clock::now() < latest;) {
    const Look look = looker.look(GetCurrentProcessId(), sleeper);
    if (look.refusal != 0) return false;
    if (look.calls.count("NtDelayExecution") != 0) return true;
  }
  return false;
}

}  // namespace

int serveLooks(const Control& control, bool useStateChange) {
  leaveWorkingDirectory();
  // A thread that we have stopped must not wait for us to get a core.
  SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
  DWORD sleeper = 0;
  const Handle spare(CreateThread(nullptr, 0, sleepForEver, nullptr, 0, &sleeper));
  auto suspender = spare && useStateChange ? Suspender::withStateChange(spare.get()) : nullptr;
  if (spare && !suspender) suspender = Suspender::withGuard();
  const Protection protection = suspender ? suspender->protection() : Protection::None;
  const auto looker = suspender ? std::make_unique<Looker>(std::move(suspender)) : nullptr;
  const bool works = looker && namesAKnownCall(*looker, sleeper);
  control.say("ready", static_cast<int>(works ? protection : Protection::None));

  while (const auto line = control.hear()) {
    if (line->rfind("look ", 0) != 0) continue;
    char* rest = nullptr;
    const DWORD pid = std::strtoul(line->c_str() + 5, &rest, 10);
    const Look look = works ? looker->look(pid, std::strtoul(rest, nullptr, 10)) : Look{ERROR_NOT_SUPPORTED, 0, {}};
    for (const auto& [name, count] : look.calls) control.say("named " + std::string(name), count);
    control.say("looked", look.refusal, look.stops);
  }
  return 0;
}

}  // namespace procscope
