#include "launcher/windows/suspender.h"

#include <cwchar>

namespace procscope {

namespace {

constexpr DWORD kFailed = static_cast<DWORD>(-1);

class StateChange final : public Suspender {
 public:
  bool exists() const { return create_ != nullptr && change_ != nullptr; }
  DWORD rights() const override { return THREAD_SUSPEND_RESUME | THREAD_SET_INFORMATION; }
  Protection protection() const override { return Protection::StateChange; }

  DWORD suspend(HANDLE thread) override {
    constexpr ACCESS_MASK kChangeState = 1;
    constexpr ULONG kSuspend = 0;
    HANDLE created = nullptr;
    if (create_(&created, kChangeState, nullptr, thread, 0) < 0) return ERROR_ACCESS_DENIED;
    object_.reset(created);
    if (change_(created, thread, kSuspend, nullptr, 0, 0) >= 0) return 0;
    object_.reset();
    return ERROR_ACCESS_DENIED;
  }

  // As the system would at our death, so that each use shows that this works.
  void resume(HANDLE) override { object_.reset(); }

 private:
  using Create = LONG NTAPI(HANDLE*, ACCESS_MASK, void*, HANDLE, ULONG64);
  using Change = LONG NTAPI(HANDLE, HANDLE, ULONG, void*, SIZE_T, ULONG64);

  Create* const create_ = findFunction<Create>(L"ntdll.dll", "NtCreateThreadStateChange");
  Change* const change_ = findFunction<Change>(L"ntdll.dll", "NtChangeThreadState");
  Handle object_;
};

DWORD suspensionsOf(HANDLE thread) {
  const DWORD count = SuspendThread(thread);
  if (count != kFailed) ResumeThread(thread);
  return count;
}

// The memory that the guard shares.
struct Notes {
  volatile LONG suspendedTid;
  volatile LONG guardPid;  // set once it is watching
};

struct Unmapper {
  void operator()(Notes* notes) const { UnmapViewOfFile(notes); }
};
using NotesView = std::unique_ptr<Notes, Unmapper>;

NotesView mapNotes(HANDLE section) {
  return NotesView(static_cast<Notes*>(MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof(Notes))));
}

// Starts this program again, with no console, so that neither Ctrl-C nor a closed window ends it. It leaves our job
// where that is allowed, as the job of an SSH session kills all its processes at once.
bool startGuard(const std::wstring& words) {
  std::wstring program(32768, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), static_cast<DWORD>(program.size())));
  std::wstring line = L"procscope-launcher --guard " + words;
  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  PROCESS_INFORMATION started{};
  const auto create = [&](DWORD flags) {
    return CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, DETACHED_PROCESS | flags, nullptr,
                          nullptr, &startup, &started) != FALSE;
  };
  if (!create(CREATE_BREAKAWAY_FROM_JOB) && !create(0)) return false;
  CloseHandle(started.hThread);
  CloseHandle(started.hProcess);
  return true;
}

std::wstring toWord(const Handle& handle) { return std::to_wstring(reinterpret_cast<ULONG_PTR>(handle.get())) + L" "; }

class Guarded final : public Suspender {
 public:
  DWORD rights() const override { return THREAD_SUSPEND_RESUME; }

  Protection protection() const override {
    BOOL inJob = TRUE;
    IsProcessInJob(guard_.get(), nullptr, &inJob);
    return inJob ? Protection::GuardInJob : Protection::Guard;
  }

  bool isGuarded() { return (guard_ && WaitForSingleObject(guard_.get(), 0) == WAIT_TIMEOUT) || start(); }

  DWORD suspend(HANDLE thread) override {
    if (!isGuarded()) return ERROR_NOT_SUPPORTED;
    // Noted first: to resume a thread that is not suspended does nothing.
    InterlockedExchange(&notes_->suspendedTid, static_cast<LONG>(GetThreadId(thread)));
    if (SuspendThread(thread) != kFailed) return 0;
    const DWORD error = GetLastError();
    InterlockedExchange(&notes_->suspendedTid, 0);
    return error;
  }

  void resume(HANDLE thread) override {
    ResumeThread(thread);
    InterlockedExchange(&notes_->suspendedTid, 0);
  }

 private:
  static constexpr DWORD kLongestStartMs = 10'000;

  // Each guard has notes of its own, so that one which starts too late does nothing.
  bool start() {
    guard_.reset();
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    const Handle us(OpenProcess(SYNCHRONIZE, TRUE, GetCurrentProcessId()));
    const Handle section(
        CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0, sizeof(Notes), nullptr));
    const Handle watching(CreateEventW(&inherited, TRUE, FALSE, nullptr));
    notes_ = mapNotes(section.get());
    if (!us || !notes_ || !watching || !startGuard(toWord(us) + toWord(section) + toWord(watching) + L"1"))
      return false;
    if (WaitForSingleObject(watching.get(), kLongestStartMs) != WAIT_OBJECT_0) return false;
    guard_.reset(
        OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(notes_->guardPid)));
    return guard_ != nullptr;
  }

  NotesView notes_;
  Handle guard_;
};

}  // namespace

std::unique_ptr<Suspender> Suspender::withStateChange(HANDLE spare) {
  auto suspender = std::make_unique<StateChange>();
  if (!suspender->exists() || suspender->suspend(spare) != 0) return nullptr;
  const bool suspended = suspensionsOf(spare) == 1;
  suspender->resume(spare);
  if (suspended && suspensionsOf(spare) == 0) return suspender;
  ResumeThread(spare);
  return nullptr;
}

std::unique_ptr<Suspender> Suspender::withGuard() {
  auto suspender = std::make_unique<Guarded>();
  if (!suspender->isGuarded()) return nullptr;
  return suspender;
}

// The words are three inherited handles, and whether to start another process and exit.
int runGuard(const std::wstring& words) {
  const wchar_t* rest = words.c_str();
  const auto takeHandle = [&rest] {
    wchar_t* end = nullptr;
    Handle handle(reinterpret_cast<HANDLE>(static_cast<ULONG_PTR>(std::wcstoull(rest, &end, 10))));
    rest = end;
    return handle;
  };
  const Handle looker = takeHandle();
  const Handle section = takeHandle();
  const Handle watching = takeHandle();
  if (std::wcstoul(rest, nullptr, 10) == 1) {
    return startGuard(toWord(looker) + toWord(section) + toWord(watching) + L"0") ? 0 : 125;
  }

  const NotesView notes = mapNotes(section.get());
  if (!notes || WaitForSingleObject(looker.get(), 0) == WAIT_FAILED) return 125;
  SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_TIME_CRITICAL);
  InterlockedExchange(&notes->guardPid, static_cast<LONG>(GetCurrentProcessId()));
  SetEvent(watching.get());
  WaitForSingleObject(looker.get(), INFINITE);
  const auto tid = static_cast<DWORD>(notes->suspendedTid);
  if (const Handle thread(tid != 0 ? OpenThread(THREAD_SUSPEND_RESUME, FALSE, tid) : nullptr); thread) {
    ResumeThread(thread.get());
  }
  return 0;
}

}  // namespace procscope
