// The Windows half of subject.cc. Its own steps:
//
//   break-away [ ]     spawn, asking to leave the job
//   on-new-console [ PROGRAM ARGUMENT... ]   runs that, and exits as it does
//   interrupt          sends Ctrl-C to every process on its console
#pragma once

#include <windows.h>

namespace os {

constexpr const char* kNullDevice = "NUL";
constexpr int kRoundsBetweenClocks = 600'000;
inline thread_local std::vector<HANDLE>* children = nullptr;

inline long pid() { return static_cast<long>(GetCurrentProcessId()); }
inline long tid() { return static_cast<long>(GetCurrentThreadId()); }

inline void nameThread(const std::string& name) {
  const FARPROC found = GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription");
  const auto describe = reinterpret_cast<HRESULT(WINAPI*)(HANDLE, PCWSTR)>(reinterpret_cast<void (*)()>(found));
  describe(GetCurrentThread(), std::wstring(name.begin(), name.end()).c_str());
}

template <typename Getter>
double cpuMs(Getter get, HANDLE owner) {
  FILETIME times[4];
  get(owner, &times[0], &times[1], &times[2], &times[3]);
  return (times[2].dwLowDateTime + static_cast<double>(times[3].dwLowDateTime)) / 1e4;
}

inline double threadCpuMs() { return cpuMs(GetThreadTimes, GetCurrentThread()); }
// Windows adds no child's time to its parent's.
inline double treeCpuMs() { return cpuMs(GetProcessTimes, GetCurrentProcess()); }

// Page faults are kernel time on Wine too, where most calls are the work of its server.
inline void callKernel() {
  constexpr std::size_t kBytes = 1 << 20;
  volatile char* const memory =
      static_cast<char*>(VirtualAlloc(nullptr, kBytes, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE));
  for (std::size_t i = 0; i < kBytes; i += 4096) memory[i] = 1;
  VirtualFree(const_cast<char*>(memory), 0, MEM_RELEASE);
}

inline void start(const std::string& program, const std::string& firstWord, const Steps& args, DWORD flags) {
  std::string line = '"' + firstWord + '"';
  for (const std::string& arg : args) line += " \"" + arg + '"';

  STARTUPINFOA startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child{};
  if (!CreateProcessA(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, nullptr, nullptr, &startup,
                      &child)) {
    std::fprintf(stderr, "CreateProcess failed: %lu\n", GetLastError());
    std::_Exit(98);
  }
  CloseHandle(child.hThread);
  if (children == nullptr) children = new std::vector<HANDLE>;
  children->push_back(child.hProcess);
}

// Wine shows no command lines, so a first step of as-NAME also goes into the name of the program's file.
inline void spawnSelf(const Steps& steps, DWORD flags = 0) {
  char own[MAX_PATH];
  GetModuleFileNameA(nullptr, own, MAX_PATH);
  std::string program = own;
  if (!steps.empty() && steps[0].rfind("as-", 0) == 0) {
    program = program.substr(0, program.rfind('\\')) + "\\subject " + steps[0] + ".exe";
    CopyFileA(own, program.c_str(), TRUE);
  }
  start(program, "subject", steps, flags);
}

inline void reap() {
  if (children == nullptr) return;
  for (const HANDLE child : *children) {
    WaitForSingleObject(child, INFINITE);
    CloseHandle(child);
  }
  children->clear();
}

inline bool perform(const std::string& step, Script& script) {
  if (step == "break-away") {
    spawnSelf(script.group(), CREATE_BREAKAWAY_FROM_JOB);
  } else if (step == "on-new-console") {
    const Steps words = script.group();
    start(words[0], words[0], {words.begin() + 1, words.end()}, CREATE_NO_WINDOW);
    WaitForSingleObject(children->back(), INFINITE);
    DWORD code = 0;
    GetExitCodeProcess(children->back(), &code);
    ExitProcess(code);
  } else if (step == "interrupt") {
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
  } else {
    return false;
  }
  return true;
}

}  // namespace os
