#include "windows/win32_process.h"

#include <psapi.h>

#include <algorithm>

#include "windows/snapshot.h"

namespace procscope {

namespace {

// PROCESSINFOCLASS.
constexpr ULONG kBasicInformation = 0;
constexpr ULONG kImageFileName = 27;
constexpr ULONG kCommandLine = 60;

// UNICODE_STRING, which is followed by its text. Its length is 16 bits, so this is always enough.
struct CountedText {
  USHORT bytes;
  USHORT capacity;
  const wchar_t* text;
  wchar_t storage[32768];

  std::wstring_view view() const { return text ? std::wstring_view(text, bytes / sizeof(wchar_t)) : L""; }
};

}  // namespace

std::string toUtf8(std::wstring_view text) { return toUtf8(std::u16string(text.begin(), text.end())); }

std::unique_ptr<Win32Process> Win32Process::open(Pid pid) {
  Handle handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, pid));
  // Another account's process may let us ask about it, and not wait for it.
  if (!handle) handle.reset(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
  // Windows ignores the lowest two bits of the pid that it is asked for.
  return handle && GetProcessId(handle.get()) == pid ? std::make_unique<Win32Process>(std::move(handle)) : nullptr;
}

std::optional<TimedHandle::Times> Win32Process::times() const {
  FILETIME created, exited, kernel, user;
  if (!GetProcessTimes(handle_.get(), &created, &exited, &kernel, &user)) return std::nullopt;
  return Times{toNumber(created), fromWindowsTime(toNumber(user), toNumber(kernel))};
}

std::optional<double> Win32Process::workingSetBytes() const {
  PROCESS_MEMORY_COUNTERS counters{};
  if (!K32GetProcessMemoryInfo(handle_.get(), &counters, sizeof counters)) return std::nullopt;
  return static_cast<double>(counters.WorkingSetSize);
}

std::optional<double> Win32Process::peakWorkingSetBytes() const {
  PROCESS_MEMORY_COUNTERS counters{};
  if (!K32GetProcessMemoryInfo(handle_.get(), &counters, sizeof counters)) return std::nullopt;
  return static_cast<double>(counters.PeakWorkingSetSize);
}

std::optional<std::uint32_t> Win32Process::exitCode() const {
  const DWORD waited = WaitForSingleObject(handle_.get(), 0);
  DWORD code = 0;
  if (waited == WAIT_TIMEOUT || !GetExitCodeProcess(handle_.get(), &code)) return std::nullopt;
  if (code != STILL_ACTIVE) return code;
  // A process can also exit with that code, and under Wine a wait also ends for one that has no thread yet.
  FILETIME created, exited, kernel, user;
  const bool hasExitTime = GetProcessTimes(handle_.get(), &created, &exited, &kernel, &user) && toNumber(exited) != 0;
  return waited == WAIT_OBJECT_0 && hasExitTime ? std::optional(code) : std::nullopt;
}

LONG Win32Process::query(ULONG informationClass, void* buffer, std::size_t size) const {
  static auto* const queryProcess =
      findFunction<LONG NTAPI(HANDLE, ULONG, PVOID, ULONG, PULONG)>(L"ntdll.dll", "NtQueryInformationProcess");
  return queryProcess(handle_.get(), informationClass, buffer, static_cast<ULONG>(size), nullptr);
}

std::optional<std::string> Win32Process::queryText(ULONG informationClass) const {
  const auto result = std::make_unique<CountedText>();
  if (query(informationClass, result.get(), sizeof *result) < 0 || result->bytes == 0) return std::nullopt;
  return toUtf8(result->view());
}

std::optional<std::string> Win32Process::commandLine() const {
  auto text = queryText(kCommandLine);
  if (text) text->resize(std::min(text->size(), kMaxArgvBytes));
  return text;
}

Pid Win32Process::ppid() const {
  ULONG_PTR fields[6] = {};  // PROCESS_BASIC_INFORMATION
  return query(kBasicInformation, fields, sizeof fields) < 0 ? 0 : static_cast<Pid>(fields[5]);
}

std::string Win32Process::name() const {
  const std::string path = queryText(kImageFileName).value_or("");
  return path.substr(path.rfind('\\') + 1);
}

bool Win32Process::isOutside(HANDLE job) const {
  BOOL inside = FALSE;
  return IsProcessInJob(handle_.get(), job, &inside) && !inside;
}

}  // namespace procscope
