// Answers the Linux source from a World, which may move on before each answer.
#pragma once

#include <functional>

#include "world.h"

namespace simulator {

class SimulatedKernel final : public Kernel {
 public:
  // `beforeCall` returns whether the call finds a descriptor, should it need one.
  SimulatedKernel(World& world, std::function<bool()> beforeCall)
      : Kernel(world.traits.features), world_(world), beforeCall_(std::move(beforeCall)), startMs_(world.nowMs) {}

  std::unique_ptr<Kernel> forAnotherThread() const override { throw std::logic_error("only snapshots have threads"); }
  std::size_t shortages() const override { return shortages_; }
  void throwIfShort() const override {}

  double monotonicMs() override { return world_.nowMs; }
  double threadCpuMs() override { return kCallMs * calls_; }
  Pid ownTid() override { return kOwnTid; }

  // This world has no cgroups, descriptors or idle time.
  std::vector<Pid> listService(const std::string&) override { return {}; }
  std::string readMembership(Pid) override { return {}; }
  std::optional<CgroupReading> readCgroup(const std::string&) override { return std::nullopt; }
  double countDescriptors(Pid) override { return kUnknown; }
  double readDescriptorLimit(Pid) override { return kUnknown; }
  std::optional<DescriptorKinds> readDescriptorKinds(Pid) override { return std::nullopt; }
  double countAllowedProcessors(Pid) override { return kUnknown; }
  double readIdleMs() override { return kUnknown; }
  double readUnusedMs() override { return kUnknown; }

  std::optional<std::uint64_t> readPeer(int) override { return std::nullopt; }
  std::vector<std::uint64_t> readStreams(Pid) override { return {}; }

  // It is asked on every tick, and would add nothing to the races between other calls unless it changes.
  CpuTime readOwnReaped() override {
    if (world_.host->reaped.totalMs > 0) enter();
    return world_.host->reaped;
  }

  std::vector<Pid> listProcesses() override {
    std::vector<Pid> pids;
    if (!enter()) return pids;
    ++world_.listings;
    for (const Process* process : world_.present) pids.push_back(process->pid);
    return pids;
  }

  std::vector<Pid> listThreads(Pid pid) override {
    const Process* const process = enter() ? world_.withPid(pid) : nullptr;
    if (process == nullptr) return {};
    std::vector<Pid> tids{pid};
    for (const Thread& thread : process->threads) {
      if (thread.tid != pid) tids.push_back(thread.tid);
    }
    return tids;
  }

  // Each child is under one of the live threads.
  std::vector<Pid> readChildren(Pid pid, Pid tid) override {
    const Process* const parent = enter() ? world_.withPid(pid) : nullptr;
    std::vector<Pid> pids;
    if (parent == nullptr) return pids;
    for (const Process* child : world_.childrenOf(*parent)) {
      const auto& threads = parent->threads;
      const bool ofMaker = child->maker == parent && world_.withTid(child->makerTid).first == parent;
      if (tid == (ofMaker ? child->makerTid : threads.empty() ? pid : threads.front().tid)) pids.push_back(child->pid);
    }
    return pids;
  }

  std::vector<ThreadStat> readThreadStats(Pid) override { throw std::logic_error("only snapshots read these"); }
  std::optional<Pid> readNewestPid() override { return enter() ? std::optional(world_.newestPid) : std::nullopt; }
  bool isAnotherUsers(Pid) override { return false; }

  Read<Stat> readStat(Pid pid, Pid tid, Handle*) override {
    if (!enter()) return ReadError::Transient;
    Stat stat;
    stat.startTicks = world_.toTicks(startMs_);
    if (tid == kOwnTid) return stat;
    const auto [process, thread] = find(pid, tid);
    if (tid == 0) world_.say("  stat of ", pid, process == nullptr ? " is absent" : "");
    if (process == nullptr) return ReadError::Absent;
    if (process->hidden) return ReadError::Denied;

    return world_.statOf(*process, thread, tid != 0);
  }

  Read<Schedstat> readSchedstat(Pid pid, Pid tid, Handle*) override {
    if (!enter()) return ReadError::Transient;
    const Thread* const thread = find(pid, tid).second;
    if (thread == nullptr) return ReadError::Absent;
    return Schedstat{static_cast<std::uint64_t>(thread->runMs * 1e6), 0, 0};
  }

  Status readStatus(Pid pid, Pid tid) override {
    const Process* const process = enter() ? find(pid, tid).first : nullptr;
    return process != nullptr ? Status{static_cast<double>(process->pid), 0, 0, 4096.0 * process->peakPages,
                                       process->traced ? 1.0 : 0.0}
                              : Status();
  }

  // A program's command line is its name.
  std::optional<std::string> readCmdline(Pid pid, Pid tid, std::size_t) override {
    const auto [process, thread] = enter() ? find(pid, tid) : Found();
    return thread != nullptr ? std::optional(process->name) : std::nullopt;
  }

  std::optional<IoCounts> readIo(Pid, Pid) override {
    return enter() ? std::optional(IoCounts{0, 0, 0, 0}) : std::nullopt;
  }
  double readPssBytes(Pid, Pid) override { return enter() ? 4096 : kUnknown; }
  std::string readWchan(Pid, Pid) override { return enter() ? "do_wait" : ""; }

  std::optional<std::uint64_t> readCpuClock(Pid pid) override {
    enter();
    const Process* const process = world_.withPid(pid);
    world_.say("  clock of ", pid, process == nullptr ? " is absent" : "");
    return process != nullptr ? std::optional(static_cast<std::uint64_t>(process->own.totalMs * 1e6)) : std::nullopt;
  }

  Handle armTimer(Pid pid, double everyMs) override {
    struct Timer final : Resource {
      explicit Timer(Process& target) : process(target) { process.timerArmed = true; }
      ~Timer() override { process.timerArmed = false; }
      Process& process;
    };
    enter();
    Process* const process = world_.withPid(pid);
    if (process == nullptr) return nullptr;
    process->timerEveryMs = process->timerLeftMs = everyMs;
    return std::make_unique<Timer>(*process);
  }

  std::optional<Pid> takeFiredTimer() override {
    enter();
    if (world_.firedTimers.empty()) return std::nullopt;
    const Pid pid = world_.firedTimers.back();
    world_.firedTimers.pop_back();
    return pid;
  }

  Handle holdExitStatus(Pid pid, bool) override {
    const Process* const process = enter() ? world_.withPid(pid) : nullptr;
    return process != nullptr ? std::make_unique<Hold>(*process) : nullptr;
  }

  std::optional<int> readExitStatus(const Resource& held) override {
    enter();
    const Process& process = static_cast<const Hold&>(held).process;
    return process.isPresent() ? std::nullopt : std::optional(process.exitCode << 8);
  }

  bool openJournal(Pid, int) override { return true; }
  void drainJournal(std::vector<JournalRecord>& records) override {
    enter();
    world_.say("  read the journal");
    for (JournalRecord& record : std::exchange(world_.journal, {})) records.push_back(std::move(record));
  }
  bool recordsPileUp() override { throw std::logic_error("only the capture's own loop asks"); }

  std::size_t roomForEvents() override { return world_.traits.machineEvents ? 0 : 1000; }

  // One processor at a time.
  Attachment attachEvents(Pid tid) override {
    for (std::size_t processor = 0; processor < kProcessors; ++processor) {
      enter();
      Thread* const thread = world_.withTid(tid).second;
      if (thread == nullptr) return Attachment::Gone;
      thread->eventsMs[processor].push_back(0);
      world_.withTid(tid).first->hasHadEvents = true;
      world_.say("  attach to ", tid, " on processor ", processor);
    }
    return Attachment::Attached;
  }

  Attachment attachMachineEvents() override {
    enter();
    world_.say("  attach to the machine");
    world_.coversMachine = world_.traits.machineEvents;
    return world_.coversMachine ? Attachment::Attached : Attachment::Denied;
  }

  void detachEvents() override {
    for (Process* process : world_.present) {
      for (Thread& thread : process->threads) thread.eventsMs = {};
    }
  }

  bool drainEvents(std::vector<PerfRecord>& records) override {
    enter();
    world_.say("  drain");
    for (PerfRecord& record : std::exchange(world_.records, {})) records.push_back(std::move(record));
    return !std::exchange(world_.lostRecords, false);
  }

 private:
  struct Hold final : Resource {
    explicit Hold(const Process& held) : process(held) {}
    const Process& process;
  };
  using Found = std::pair<const Process*, const Thread*>;
  static constexpr double kCallMs = 0.002;
  static constexpr Pid kOwnTid = 1 << 22;

  bool enter() {
    ++calls_;
    world_.nowMs += kCallMs;
    const bool hasDescriptor = beforeCall_();
    shortages_ += hasDescriptor ? 0 : 1;
    return hasDescriptor;
  }

  // The thread is null if that is the main one, and has ended. As in /proc, a thread id also works as a pid.
  Found find(Pid pid, Pid tid) const {
    const Process* const process = world_.withPid(pid);
    const Found owner = world_.withTid(tid != 0 ? tid : pid);
    if (process == nullptr) return tid == 0 ? owner : Found();
    if (owner.first == process) return owner;
    return tid == 0 || tid == pid ? Found(process, nullptr) : Found();
  }

  World& world_;
  std::function<bool()> beforeCall_;
  const double startMs_;
  double calls_ = 0;
  std::size_t shortages_ = 0;
};

}  // namespace simulator
