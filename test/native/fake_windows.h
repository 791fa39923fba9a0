// A made-up Windows, which writes its snapshots byte by byte at the documented offsets.
#pragma once

#include <cstring>
#include <functional>
#include <map>

#include "windows/source.h"

namespace procscope {

struct FakeThread {
  Pid tid = 0;
  std::uint64_t userMs = 0, kernelMs = 0;
  std::uint32_t switches = 1, state = 5, waitReason = 6;
  std::uint64_t createTime = 0;
};

struct FakeProcess {
  Pid pid = 0, ppid = 0;
  std::uint64_t createTime = 1;
  std::u16string name = u"app.exe";
  std::uint64_t userMs = 0, kernelMs = 0, cycles = 1, workingSet = 4096;
  std::vector<FakeThread> threads{{}};
  std::optional<std::uint32_t> exitCode{};
  std::uint32_t handles = 150;
};

class FakeWindows : public System {
 public:
  static constexpr Pid kOwnPid = 9999;

  static constexpr std::uint64_t kCyclesPerMs = 2'000'000;

  FakeWindows() { add({kOwnPid, 0, 1, u"node.exe", 5000, 0, 5000 * kCyclesPerMs}).threads[0].userMs = 5000; }

  FakeProcess& add(FakeProcess process) {
    if (process.threads.size() == 1 && process.threads[0].tid == 0) process.threads[0].tid = process.pid + 100'000;
    return *(processes[process.pid] = std::make_shared<FakeProcess>(std::move(process)));
  }

  Query querySnapshot(unsigned char* buffer, std::size_t capacity, std::size_t& size) override {
    ++queries;
    const double startMs = monotonicMs();
    size = 0;
    for (const auto& entry : processes) size += lengthOf(*entry.second);
    if (size > capacity) {
      if (whenTooSmall) whenTooSmall();
      return Query::TooSmall;
    }
    std::memset(buffer, 0, size);
    unsigned char* last = buffer;
    for (const auto& entry : processes) {
      if (entry.second->exitCode) continue;
      write(*entry.second, last = buffer);
      buffer += lengthOf(*entry.second);
    }
    put<std::uint32_t>(last, 0, 0);
    queryMs += monotonicMs() - startMs;
    return Query::Done;
  }

  std::unique_ptr<ProcessHandle> openProcess(Pid pid) override {
    if (processes.count(pid) == 0 || pid == refusedPid) return nullptr;
    return std::make_unique<Handle>(processes[pid], processes[handlesLie ? kOwnPid : pid]);
  }
  std::unique_ptr<TimedHandle> openThread(Pid tid) override {
    for (const auto& [pid, process] : processes) {
      if (pid != refusedPid && threadOf(*process, tid) != nullptr)
        return std::make_unique<ThreadHandle>(*this, process, tid);
    }
    return nullptr;
  }
  std::unique_ptr<Job> openJob(Pid) override { return std::make_unique<FakeJob>(*this); }
  std::optional<std::string> threadName(Pid tid) override { return "thread-" + std::to_string(tid); }
  Pid ownPid() const override { return kOwnPid; }
  Pid ownTid() const override { return kOwnPid + 100'000; }
  std::optional<ServiceStatus> serviceStatus(const std::string&) override { return service; }
  double ownHandleCount() const override { return FakeProcess().handles; }
  bool hasProcess(Pid pid) override { return processes.count(pid) != 0; }
  bool terminate(Pid pid) override { return whenTerminated(pid); }
  double measureCyclesPerMs() override { return cyclesPerMs; }
  std::uint64_t now() const override { return 10'000'001; }
  std::string foldCase(const std::string& name) const override {
    std::string folded = name;
    for (char& letter : folded) letter = static_cast<char>(std::tolower(letter));
    return folded;
  }

  std::map<Pid, std::shared_ptr<FakeProcess>> processes;
  std::function<void()> whenTooSmall;
  std::function<bool(Pid)> whenTerminated;
  int queries = 0;
  double queryMs = 0;
  Pid refusedPid = 0;
  Pid escapedPid = 0;       // from the job
  bool handlesLie = false;  // as Wine's do
  bool threadHandlesLie = false;
  int threadReads = 0;
  double cyclesPerMs = kCyclesPerMs;
  std::optional<ServiceStatus> service = ServiceStatus();
  std::vector<Job::Newcomer> newcomers;
  Job::Totals jobTotals;

 private:
  struct Handle final : ProcessHandle {
    Handle(std::shared_ptr<FakeProcess> own, std::shared_ptr<FakeProcess> other) : process(own), timed(other) {}
    std::optional<Times> times() const override {
      return Times{process->createTime, fromWindowsTime(timed->userMs * 10'000, timed->kernelMs * 10'000)};
    }
    std::optional<double> workingSetBytes() const override { return static_cast<double>(process->workingSet); }
    std::optional<double> peakWorkingSetBytes() const override { return workingSetBytes(); }
    Pid ppid() const override { return process->ppid; }
    std::optional<std::uint32_t> exitCode() const override { return process->exitCode; }
    std::optional<std::string> commandLine() const override { return "app.exe serve"; }
    std::string name() const override { return toUtf8(process->name); }
    std::shared_ptr<FakeProcess> process, timed;
  };

  static const FakeThread* threadOf(const FakeProcess& process, Pid tid) {
    for (const FakeThread& thread : process.threads) {
      if (thread.tid == tid) return &thread;
    }
    return nullptr;
  }

  struct ThreadHandle final : TimedHandle {
    ThreadHandle(FakeWindows& system, std::shared_ptr<FakeProcess> owner, Pid id)
        : windows(system), process(owner), tid(id) {}
    std::optional<Times> times() const override {
      ++windows.threadReads;
      const FakeThread* const thread = threadOf(*process, tid);
      if (thread == nullptr) return std::nullopt;
      const FakeThread& timed = windows.threadHandlesLie ? windows.processes[kOwnPid]->threads[0] : *thread;
      return Times{thread->createTime, fromWindowsTime(timed.userMs * 10'000, timed.kernelMs * 10'000)};
    }
    FakeWindows& windows;
    std::shared_ptr<FakeProcess> process;
    Pid tid;
  };

  struct FakeJob final : Job {
    explicit FakeJob(FakeWindows& owner) : windows(owner) {}
    std::vector<Newcomer> takeNewcomers() override { return std::exchange(windows.newcomers, {}); }
    std::optional<Totals> totals() const override { return windows.jobTotals; }
    bool contains(Pid pid) const override { return pid != windows.escapedPid; }
    FakeWindows& windows;
  };

  template <typename Number>
  static void put(unsigned char* record, std::size_t offset, std::uint64_t value) {
    const auto number = static_cast<Number>(value);
    std::memcpy(record + offset, &number, sizeof number);
  }

  static std::size_t lengthOf(const FakeProcess& process) {
    return process.exitCode ? 0 : 256 + 80 * process.threads.size() + (2 * process.name.size() + 7) / 8 * 8;
  }

  static void write(const FakeProcess& process, unsigned char* record) {
    using u32 = std::uint32_t;
    using u64 = std::uint64_t;
    unsigned char* const name = record + 256 + 80 * process.threads.size();
    std::memcpy(name, process.name.data(), 2 * process.name.size());
    put<u32>(record, 0, lengthOf(process));
    put<u32>(record, 4, process.threads.size());
    put<u32>(record, 16, 3);
    put<u64>(record, 24, process.cycles);
    put<u64>(record, 32, process.createTime);
    put<u64>(record, 40, process.userMs * 10'000);
    put<u64>(record, 48, process.kernelMs * 10'000);
    put<std::uint16_t>(record, 56, 2 * process.name.size());
    put<u64>(record, 64, reinterpret_cast<std::uintptr_t>(name));
    put<u64>(record, 80, process.pid);
    put<u64>(record, 88, process.ppid);
    put<u64>(record, 8, process.workingSet / 4);
    put<u32>(record, 96, process.handles);
    put<u32>(record, 128, 700);
    put<u64>(record, 144, process.workingSet);
    put<u64>(record, 184, 2 * process.workingSet);
    for (std::size_t field = 0; field < 6; ++field) put<u64>(record, 208 + 8 * field, 11 + field);
    record += 256;
    for (const FakeThread& thread : process.threads) {
      put<u64>(record, 0, thread.kernelMs * 10'000);
      put<u64>(record, 8, thread.userMs * 10'000);
      put<u64>(record, 16, thread.createTime);
      put<u64>(record, 48, thread.tid);
      put<u32>(record, 64, thread.switches);
      put<u32>(record, 68, thread.state);
      put<u32>(record, 72, thread.waitReason);
      record += 80;
    }
  }
};

}  // namespace procscope
