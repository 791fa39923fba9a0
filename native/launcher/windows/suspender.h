// Suspends another process's thread so that it runs on if we are killed, which SuspendThread alone does not.
//
// Windows 11 and Server 2022 have state change objects, whose suspensions the system undoes when their handle closes.
// Elsewhere a guard process waits for our end, and resumes the thread that we had noted in shared memory. It is started
// through a process that exits at once, so that killing the host's tree leaves it alive.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "windows/win32.h"

namespace procscope {

// The host is told its number.
enum class Protection : std::uint8_t { None, Guard, StateChange, GuardInJob };

// One thread at a time.
class Suspender {
 public:
  // Null if Windows has none, or if they do not work on `spare`, which is a thread of ours.
  static std::unique_ptr<Suspender> withStateChange(HANDLE spare);
  static std::unique_ptr<Suspender> withGuard();

  virtual ~Suspender() = default;
  // Those that a thread must be opened with.
  virtual DWORD rights() const = 0;
  virtual Protection protection() const = 0;
  // Returns an error number, or 0.
  virtual DWORD suspend(HANDLE thread) = 0;
  virtual void resume(HANDLE thread) = 0;
};

// The main function of the guard, and of the process that starts it.
int runGuard(const std::wstring& words);

}  // namespace procscope
