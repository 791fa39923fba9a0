// The Windows half of subject.cc. Its own steps:
//
//   break-away [ ]     spawn, asking to leave the job
//   on-new-console [ PROGRAM ARGUMENT... ]   runs that, and exits as it does
//   interrupt          sends Ctrl-C to every process on its console
//   yield MS           loops on SwitchToThread for that long, and makes no other call
//   haltingly [ ]      takes those steps on a thread that is suspended most of the time
//   service [ ]        takes those steps as a Windows service, until it is told to stop
//   suspensions TID    prints "suspensions", then how often that thread is suspended, or -1 if it has gone
//   kill-holder PID TID   waits until that process has the thread suspended, and kills it at that moment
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

inline void serve(const Steps& steps) {
  static const Steps work = steps;
  static SERVICE_STATUS_HANDLE manager = nullptr;
  static const auto report = [](DWORD state) {
    SERVICE_STATUS status{SERVICE_WIN32_OWN_PROCESS, state, SERVICE_ACCEPT_STOP, 0, 0, 0, 0};
    SetServiceStatus(manager, &status);
  };
  const auto run = [](DWORD, char**) {
    manager = RegisterServiceCtrlHandlerA("", [](DWORD control) {
      if (control == SERVICE_CONTROL_STOP) report(SERVICE_STOPPED);
    });
    report(SERVICE_RUNNING);
    ::perform(work);
  };
  char name[] = "";
  const SERVICE_TABLE_ENTRYA table[] = {{name, run}, {}};
  StartServiceCtrlDispatcherA(table);
  std::_Exit(0);
}

inline long suspensionsOf(DWORD tid) {
  const HANDLE thread = OpenThread(THREAD_SUSPEND_RESUME, FALSE, tid);
  const long count = static_cast<long>(SuspendThread(thread));
  ResumeThread(thread);
  CloseHandle(thread);
  return count;
}

inline void killHolder(DWORD pid, DWORD tid) {
  const auto find = [](const char* name) {
    const FARPROC found = GetProcAddress(GetModuleHandleW(L"ntdll.dll"), name);
    return reinterpret_cast<LONG(NTAPI*)(HANDLE)>(reinterpret_cast<void (*)()>(found));
  };
  const HANDLE holder = OpenProcess(PROCESS_ALL_ACCESS, FALSE, pid);
  for (;; find("NtResumeProcess")(holder), Sleep(1)) {
    find("NtSuspendProcess")(holder);
    // It takes a moment to stop.
    if (suspensionsOf(tid) > 0 && (Sleep(50), suspensionsOf(tid) > 0)) break;
  }
  TerminateProcess(holder, 1);
}

inline void performHaltingly(Steps steps) {
  const LPTHREAD_START_ROUTINE run = [](void* work) -> DWORD { return ::perform(*static_cast<Steps*>(work)), 0; };
  const HANDLE thread = CreateThread(nullptr, 0, run, &steps, 0, nullptr);
  while (WaitForSingleObject(thread, 0) == WAIT_TIMEOUT) {
    SuspendThread(thread);
    Sleep(3);
    ResumeThread(thread);
  }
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
  } else if (step == "yield") {
    const ULONGLONG untilMs = GetTickCount64() + static_cast<ULONGLONG>(script.number());
    while (GetTickCount64() < untilMs) SwitchToThread();
  } else if (step == "haltingly") {
    performHaltingly(script.group());
  } else if (step == "service") {
    serve(script.group());
  } else if (step == "suspensions") {
    std::printf("suspensions %ld\n", suspensionsOf(static_cast<DWORD>(script.number())));
    std::fflush(stdout);
  } else if (step == "kill-holder") {
    const auto holder = static_cast<DWORD>(script.number());
    killHolder(holder, static_cast<DWORD>(script.number()));
  } else if (step == "interrupt") {
    GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
  } else {
    return false;
  }
  return true;
}

}  // namespace os
