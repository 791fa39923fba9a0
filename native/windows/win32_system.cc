// The real System, and the Machine that is built on it.
#include "windows/killer.h"
#include "windows/listings.h"
#include "windows/source.h"
#include "windows/win32_job.h"
#include "windows/win32_process.h"
#include "windows/win32_services.h"
#include "windows/win32_thread.h"

static_assert(sizeof(void*) == 8, "the snapshot decoder knows the 64-bit layout only");

namespace procscope {

namespace {

constexpr ULONG kSystemProcessInformation = 5;
constexpr LONG kInfoLengthMismatch = static_cast<LONG>(0xC0000004);
constexpr LONG kBufferTooSmall = static_cast<LONG>(0xC0000023);

std::wstring toWide(const std::string& text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

class Win32System final : public System {
 public:
  Query querySnapshot(unsigned char* buffer, std::size_t capacity, std::size_t& size) override {
    ULONG length = 0;
    const LONG status = querySystem_(kSystemProcessInformation, buffer, static_cast<ULONG>(capacity), &length);
    size = length;
    if (status == kInfoLengthMismatch || status == kBufferTooSmall) return Query::TooSmall;
    return status >= 0 ? Query::Done : Query::Failed;
  }

  std::unique_ptr<ProcessHandle> openProcess(Pid pid) override { return Win32Process::open(pid); }
  std::unique_ptr<TimedHandle> openThread(Pid tid) override { return Win32Thread::open(tid); }
  std::unique_ptr<Job> openJob(Pid launcher) override { return Win32Job::open(launcher); }

  std::optional<std::string> threadName(Pid tid) override {
    const auto thread = Win32Thread::open(tid);
    return thread ? thread->name() : std::nullopt;
  }

  double ownHandleCount() const override {
    DWORD count = 0;
    return GetProcessHandleCount(GetCurrentProcess(), &count) ? count : 0;
  }

  std::optional<ServiceStatus> serviceStatus(const std::string& name) override { return findService(toWide(name)); }

  bool hasProcess(Pid pid) override {
    const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid));
    return process ? GetProcessId(process.get()) == pid : GetLastError() != ERROR_INVALID_PARAMETER;
  }

  bool terminate(Pid pid) override {
    const Handle process(OpenProcess(PROCESS_TERMINATE, FALSE, pid));
    // With that right, it fails only for a process that is already ending. The code is the one that Node gives.
    if (process) TerminateProcess(process.get(), 1);
    return process != nullptr;
  }

  double measureCyclesPerMs() override { return Win32Thread::measureCyclesPerMs(); }

  std::uint64_t now() const override {
    FILETIME time;
    GetSystemTimeAsFileTime(&time);
    return toNumber(time);
  }

  Pid ownPid() const override { return GetCurrentProcessId(); }
  Pid ownTid() const override { return GetCurrentThreadId(); }

  std::string foldCase(const std::string& name) const override {
    std::wstring wide = toWide(name);
    const int length = static_cast<int>(wide.size());
    LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_LOWERCASE, wide.data(), length, wide.data(), length, nullptr, nullptr,
                  0);
    return toUtf8(std::wstring_view(wide));
  }

 private:
  using QuerySystem = LONG NTAPI(ULONG, PVOID, ULONG, PULONG);

  QuerySystem* const querySystem_ = findFunction<QuerySystem>(L"ntdll.dll", "NtQuerySystemInformation");
};

class WindowsMachine final : public Machine {
 public:
  explicit WindowsMachine(const Settings& settings)
      : features_(WindowsFeatures::probe(system_, snapshots_, settings)) {}

  Capabilities capabilities() const override {
    Capabilities capabilities = features_.toCapabilities();
    capabilities.sources.emplace_back("highResolutionTimer", createHighResolutionTimer() != nullptr);
    return capabilities;
  }

  Hardware hardware() const override {
    auto* const wineVersion = findFunction<const char*()>(L"ntdll.dll", "wine_get_version");
    return {GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), wineVersion ? wineVersion() : ""};
  }

  std::vector<Listing> list(const std::vector<Pid>& pids) override {
    return listProcesses(system_, snapshots_, features_, pids);
  }

  std::unique_ptr<HeldProcess> hold(Pid pid, const std::vector<int>&) override {
    return WindowsHeld::open(system_, pid);
  }
  std::unique_ptr<Killer> createKiller(const std::vector<Seed>& seeds, int) override {
    return std::make_unique<WindowsKiller>(system_, snapshots_, seeds);
  }

  bool claimPrivileges() override { return enableDebugPrivilege(); }

  std::unique_ptr<Source> createSource(const Options& options, Tracker& tracker, const Stopwatch& clock) override {
    return std::make_unique<WindowsSource>(system_, snapshots_, features_, options, tracker, clock);
  }

 private:
  Win32System system_;
  SharedSnapshot snapshots_{system_};
  const WindowsFeatures features_;
};

}  // namespace

std::shared_ptr<Machine> Machine::open(const Settings& settings) { return std::make_shared<WindowsMachine>(settings); }

}  // namespace procscope
