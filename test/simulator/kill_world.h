// A made-up Linux for killTree: processes that fork, exit, stop and take signals, between any two calls.
#pragma once

#include <set>

#include "linux/kernel/control.h"
#include "world.h"

namespace simulator::killing {

inline void demand(bool holds, const char* otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

constexpr std::uint64_t kUnlimited = ~std::uint64_t{0};

struct Process {
  enum class Stage { Forking, Running, Zombie, Reaped };

  Pid pid = 0;
  Process* parent = nullptr;
  Process* forking = nullptr;  // a child that is not listed yet
  Stage stage = Stage::Forking;
  std::uint64_t start = 0;
  std::uint64_t rssLimit = kUnlimited;
  bool lasting = false;  // the host and its ancestors
  bool subreaper = false;
  bool denied = false;
  bool excused = false;  // it can be orphaned before any scan could have found it
  bool ignoresSignal = false;
  bool stopPending = false, stopped = false, asked = false, killed = false;
  bool tagged = false;  // by a call, and not by inheritance
  // A bit for each Killer: whether it may be signalled, and whether it must not survive.
  unsigned inTree = 0, owed = 0;

  bool runs() const { return stage == Stage::Running; }
  bool isListed() const { return stage == Stage::Running || stage == Stage::Zombie; }
};

class World {
 public:
  explicit World(std::uint64_t seed)
      : random(seed),
        pidfds(random.chance(0.5)),
        tags(random.chance(0.7)),
        shortOfDescriptors(random.chance(0.1)),
        reusesPids(!shortOfDescriptors && random.chance(0.6)),
        activity_(random.oneOf({0.05, 0.3, 0.8})) {
    for (int generation = 0; generation < 4; ++generation) {
      host = &beginFork(host);
      finishFork(*host);
      host->lasting = true;
      host->denied = false;
      host->subreaper |= generation == 0;
    }
  }

  Random random;
  const bool pidfds, tags, shortOfDescriptors, reusesPids;
  std::deque<Process> all;
  std::map<Pid, Process*> owners;
  Process* host = nullptr;
  double nowMs = 1000;
  std::uint64_t calledAtTicks = 0;
  // Without a pidfd, nothing can be done about a pid that changes hands between a check and the very next call.
  Pid justChecked = 0;
  std::set<Pid> readInThisStep;

  std::uint64_t ticks() const { return static_cast<std::uint64_t>(nowMs / 10); }
  Process* withPid(Pid pid) const {
    const auto found = owners.find(pid);
    return found != owners.end() && found->second->isListed() ? found->second : nullptr;
  }
  Process& anyProcess() { return *std::next(owners.begin(), static_cast<long>(random.below(owners.size())))->second; }

  Process& beginFork(Process* parent) {
    Process& child = all.emplace_back();
    child.pid = reusesPids ? 1 : lastPid_ + 1;
    while (!isFree(child.pid)) ++child.pid;
    owners[lastPid_ = child.pid] = &child;
    child.parent = parent;
    child.subreaper = random.chance(0.1);
    child.denied = random.chance(0.03);
    child.ignoresSignal = random.chance(0.5);
    if (parent == nullptr) return child;
    parent->forking = &child;
    child.rssLimit = parent->rssLimit;
    // A scan takes a pid that it has read for the same process throughout.
    child.excused = parent->denied || parent->excused || readInThisStep.count(child.pid) != 0;
    child.inTree = parent == host ? 0 : parent->inTree;
    if (tags && !reusesPids && !shortOfDescriptors && !parent->denied) child.owed = parent->owed;
    return child;
  }

  void finishFork(Process& child) {
    child.stage = Process::Stage::Running;
    starts_[child.pid] = child.start = ticks();
    if (child.parent != nullptr) child.parent->forking = nullptr;
  }

  void pass(double ms) {
    nowMs += ms;
    while (random.chance(activity_)) act(anyProcess());
  }

  // The worst moment for a pid to change hands is just before it is used, and chance alone seldom finds it.
  void mayHandOver(Pid pid) {
    Process* const process = withPid(pid);
    if (!reusesPids || process == nullptr || !process->runs() || process->lasting || !random.chance(0.05)) return;
    exit(*process);
    if (process->isListed()) reap(*process);
    if (all.front().forking == nullptr) finishFork(beginFork(&all.front()));
  }

  void runAll() {
    for (const auto& entry : std::map(owners)) act(*entry.second);
  }

 private:
  static constexpr std::size_t kMostProcesses = 30;

  // Two owners of a pid that share a start time cannot be told apart, nor can one from the tick of the call.
  bool isFree(Pid pid) {
    if (owners.count(pid) != 0 || (!pidfds && pid == justChecked)) return false;
    return starts_.count(pid) == 0 || (starts_[pid] != ticks() && ticks() != calledAtTicks);
  }

  void act(Process& process) {
    if (process.stage == Process::Stage::Zombie) return reap(process);
    if (!process.runs()) return;
    // Someone else can kill it at any time.
    if (process.killed || (!process.lasting && random.chance(0.02))) return exit(process);
    if (process.forking != nullptr) {
      if (random.chance(0.5)) finishFork(*process.forking);
    } else if (process.stopPending || process.stopped) {
      process.stopped = true;
      process.stopPending = false;
    } else if (!process.lasting && ((process.asked && !process.ignoresSignal) || random.chance(0.03))) {
      if (random.chance(0.5)) finishFork(beginFork(&process));
      exit(process);
    } else if (owners.size() < kMostProcesses && random.chance(0.3)) {
      Process& child = beginFork(&process);
      if (random.chance(0.5)) finishFork(child);
    }
  }

  void exit(Process& process) {
    if (process.forking != nullptr) reap(*process.forking);
    process.stage = Process::Stage::Zombie;
    Process* heir = process.parent;
    while (!heir->subreaper) heir = heir->parent;
    for (const auto& [pid, child] : owners) {
      if (child->parent == &process) child->parent = heir;
    }
    if (!random.chance(0.5)) return;
    reap(process);
    if (heir->stopped || heir->stopPending || heir->forking != nullptr || !heir->lasting) return;
    finishFork(beginFork(heir));
  }

  void reap(Process& process) {
    process.stage = Process::Stage::Reaped;
    owners.erase(process.pid);
  }

  const double activity_;
  Pid lastPid_ = 0;
  std::map<Pid, std::uint64_t> starts_;
};

// Judges each signal as it is sent.
class SimulatedControl final : public LinuxControl {
 public:
  SimulatedControl(World& world, unsigned bit) : world_(world), bit_(bit) {}

  Pid self() const override { return world_.host->pid; }
  std::uint64_t namespaceId() const override { return 7; }
  double monotonicMs() override { return world_.nowMs; }
  std::uint64_t startOfNewborn() override { return world_.ticks(); }
  void sleep(double ms) override {
    world_.nowMs += ms;
    world_.runAll();
  }

  std::vector<Pid> listProcesses() override {
    std::vector<Pid> pids;
    if (!enter()) return pids;
    for (const auto& [pid, process] : world_.owners) {
      if (process->isListed()) pids.push_back(pid);
    }
    return pids;
  }

  Read<Stat> readStat(Pid pid) override {
    if (!enter()) return ReadError::Transient;
    const Process* const process = world_.withPid(world_.justChecked = pid);
    if (process == nullptr) return ReadError::Absent;
    world_.readInThisStep.insert(pid);
    Stat stat;
    stat.state = !process->runs() ? 'Z' : process->stopped ? 'T' : 'R';
    stat.ppid = process->parent != nullptr ? process->parent->pid : 0;
    stat.threadCount = 1;
    stat.startTicks = process->start;
    stat.rssLimit = process->rssLimit;
    return stat;
  }

  std::vector<ThreadStat> readThreadStats(Pid pid) override {
    const auto stat = readStat(pid);
    return stat ? std::vector<ThreadStat>{{pid, *stat}} : std::vector<ThreadStat>();
  }

  bool exists(Pid pid) override {
    enter();
    return world_.withPid(pid) != nullptr;
  }

  std::unique_ptr<Held> hold(Pid pid) override {
    Process* const process = enter() && world_.pidfds ? world_.withPid(pid) : nullptr;
    return process != nullptr ? std::make_unique<Pidfd>(process) : nullptr;
  }

  Delivery send(Pid pid, const Held* held, Signal signal) override {
    enter();
    world_.mayHandOver(pid);
    Process* const process = held != nullptr ? static_cast<const Pidfd*>(held)->process : world_.withPid(pid);
    if (process == nullptr || !process->isListed()) return Delivery::Gone;
    demand(!process->lasting, "the host or an ancestor was signalled");
    demand((process->inTree & bit_) != 0, "a stranger was signalled");
    if (process->denied) return Delivery::Denied;
    if (signal == Signal::Continue) process->stopped = process->stopPending = false;
    if (signal == Signal::Stop) process->stopPending = true;
    if (signal != Signal::Chosen && signal != Signal::Kill) return Delivery::Sent;
    (signal == Signal::Kill ? process->killed : process->asked) = true;
    process->owed |= bit_;
    for (const auto& [childPid, child] : world_.owners) {
      if (child->parent == process && !child->excused && !world_.shortOfDescriptors) child->owed |= bit_;
    }
    return Delivery::Sent;
  }

  std::optional<std::uint64_t> swapTag(Pid pid, std::uint64_t limit) override {
    enter();
    if (limit != kUnlimited) world_.mayHandOver(pid);
    Process* const process = world_.withPid(pid);
    if (process == nullptr || process->denied || !world_.tags) return std::nullopt;
    // To replace another call's tag is to take the process over from it.
    if (process->rssLimit != kUnlimited) process->owed &= bit_;
    process->tagged = !process->tagged || process->inTree != 0;
    return std::exchange(process->rssLimit, limit);
  }

  // The Killer is made while the host's thread waits.
  bool hostWaits = true;

 private:
  struct Pidfd final : Control::Held {
    explicit Pidfd(Process* held) : process(held) {}
    Process* process;
  };

  bool enter() {
    if (hostWaits) return true;
    world_.pass(world_.random.chance(0.02) ? 10 : 0.01);
    if (!world_.shortOfDescriptors) return true;
    hasRunOut_ |= world_.random.chance(0.001);
    return !hasRunOut_ && world_.random.chance(0.85);
  }

  World& world_;
  const unsigned bit_;
  bool hasRunOut_ = false;  // of descriptors, for good
};

}  // namespace simulator::killing
