// Starts a command for `launch`: suspended, so that it is in a job object and watched before it runs. Node can do
// neither, and kills its own children when it dies, which the command must not be.
//
// usage: procscope-launcher CONTROL_FD "PROGRAM" COMMAND LINE...
//        procscope-launcher --look CONTROL_FD USE_STATE_CHANGE     names system calls, as look.h describes
//        procscope-launcher --guard WORDS...                        is started by that, as suspender.h describes
//
// The control pipe carries the lines that ../linux.cc lists. Error numbers are those of Windows.
#include <io.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "launcher/windows/control.h"
#include "launcher/windows/look.h"
#include "launcher/windows/suspender.h"
#include "windows/win32.h"

namespace {

using procscope::Control;
using procscope::Handle;

// Takes a word, or a quoted path, and the space after it.
std::wstring takeWord(std::wstring& line) {
  const std::size_t quotes = line[0] == L'"' ? 1 : 0;
  const std::size_t end = line.find(quotes == 1 ? L'"' : L' ', quotes);
  std::wstring word = line.substr(quotes, end - quotes);
  line.erase(0, end == line.npos ? end : end + quotes + 1);
  return word;
}

// The C runtime passes descriptors on as a count, a flag byte for each, and a handle for each. Ours is the last.
std::vector<BYTE> withoutControl(const STARTUPINFOW& startup, int count) {
  const auto kept = static_cast<std::size_t>(count);
  if (startup.cbReserved2 < sizeof count + (kept + 1) * (1 + sizeof(HANDLE))) return {};
  const BYTE* const flags = startup.lpReserved2 + sizeof count;
  std::vector<BYTE> table(sizeof count);
  std::memcpy(table.data(), &count, sizeof count);
  table.insert(table.end(), flags, flags + kept);
  table.insert(table.end(), flags + kept + 1, flags + kept + 1 + kept * sizeof(HANDLE));
  return table;
}

void setLimits(HANDLE job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags;
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

// Ctrl-C and Ctrl-Break are meant for the command. Unlike ignoring them, a handler is not inherited.
BOOL WINAPI surviveInterrupt(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

int launch(int controlFd, std::wstring commandLine) {
  const std::wstring program = takeWord(commandLine);
  if (controlFd < 3 || commandLine.empty()) return 125;
  const Control control(controlFd);
  SetConsoleCtrlHandler(surviveInterrupt, TRUE);

  STARTUPINFOW startup{};
  GetStartupInfoW(&startup);
  std::vector<BYTE> descriptors = withoutControl(startup, controlFd);
  startup.lpReserved = startup.lpTitle = nullptr;
  startup.cbReserved2 = static_cast<WORD>(descriptors.size());
  startup.lpReserved2 = descriptors.empty() ? nullptr : descriptors.data();

  Handle job(CreateJobObjectW(nullptr, procscope::jobName(GetCurrentProcessId()).c_str()));
  if (GetLastError() == ERROR_ALREADY_EXISTS) job.reset();
  PROCESS_INFORMATION command{};
  if (!CreateProcessW(program.c_str(), commandLine.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr,
                      &startup, &command)) {
    control.say("failed", GetLastError());
    return 127;
  }
  // Until the command has run, it goes when we do, or it would stay suspended for ever.
  if (job) setLimits(job.get(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  if (job && !AssignProcessToJobObject(job.get(), command.hProcess)) job.reset();
  // A reader of the command's output must see its end when the command closes it.
  for (int fd = 0; fd < controlFd; ++fd) {
    if (!descriptors.empty() && descriptors[sizeof(int) + static_cast<std::size_t>(fd)] != 0) _close(fd);
  }
  procscope::leaveWorkingDirectory();

  control.say("held", command.dwProcessId);
  if (!control.hear()) {
    TerminateProcess(command.hProcess, 125);
    return 125;
  }
  if (job) setLimits(job.get(), JOB_OBJECT_LIMIT_BREAKAWAY_OK);
  ResumeThread(command.hThread);
  control.say("started", command.dwProcessId);

  WaitForSingleObject(command.hProcess, INFINITE);
  DWORD code = 0;
  GetExitCodeProcess(command.hProcess, &code);
  control.say("exited", code);
  while (control.hear()) continue;
  return 0;
}

}  // namespace

int main() {
  std::wstring commandLine = GetCommandLineW();
  takeWord(commandLine);
  const std::wstring first = takeWord(commandLine);
  if (first == L"--guard") return procscope::runGuard(commandLine);
  if (first != L"--look") return launch(_wtoi(first.c_str()), commandLine);
  const int controlFd = _wtoi(takeWord(commandLine).c_str());
  return controlFd < 3 ? 125 : procscope::serveLooks(Control(controlFd), commandLine == L"1");
}
