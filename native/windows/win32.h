// windows.h, and ownership of its handles.
#pragma once

#include <windows.h>

#include <cstdint>
#include <memory>
#include <string>

namespace procscope {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// A function that has no import library, or that older versions of Windows lack. Null if it is not there.
template <typename Function>
Function* findFunction(const wchar_t* library, const char* name) {
  const HMODULE module = GetModuleHandleW(library);
  return module ? reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(module, name))) : nullptr;
}

inline std::uint64_t toNumber(const FILETIME& time) {
  return (std::uint64_t{time.dwHighDateTime} << 32) | time.dwLowDateTime;
}

// How the launcher and its host both reach the command's job object.
inline std::wstring jobName(DWORD launcher) { return L"Local\\procscope-job-" + std::to_wstring(launcher); }

// A directory cannot be deleted or renamed while it is some process's working directory.
inline void leaveWorkingDirectory() {
  wchar_t elsewhere[MAX_PATH];
  if (GetSystemDirectoryW(elsewhere, MAX_PATH) != 0) SetCurrentDirectoryW(elsewhere);
}

// Null before Windows 10 1803 and Server 2019.
inline Handle createHighResolutionTimer() {
  constexpr DWORD kHighResolution = 0x2;
  return Handle(CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS));
}

}  // namespace procscope
