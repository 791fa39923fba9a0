// The processes of a made-up Linux machine, and the truth about them. Nothing happens unless it is told to.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "linux/kernel/kernel.h"

namespace simulator {

using namespace procscope;

// The standard distributions differ between libraries, and a seed must mean the same history everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  std::size_t below(std::size_t count) { return engine_() % count; }
  double upTo(double most) { return most * static_cast<double>(below(1 << 20)) / (1 << 20); }
  bool chance(double share) { return upTo(1) < share; }
  template <typename Value>
  Value oneOf(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::mt19937_64 engine_;
};

constexpr std::size_t kProcessors = 2;
constexpr double kBootMs = 1'000'000;

// How this kernel differs from others.
struct Traits {
  Features features;
  bool timeAtExit = true;       // event records give the CPU time of a thread that ends
  bool exitNamesParent = true;  // as from Linux 5.7
  bool traces = false;          // a launcher does
  bool machineEvents = false;   // they are allowed, and those of threads do not fit
  std::size_t ringRecords = 100'000;
  double stolenShare = 0;  // events count this much more than a thread ran
  Pid pidMax = 32768;
  // A process is a pid and a start time. Only events can tell two apart that share both.
  bool reusesPidsWithinATick = false;
};

struct Thread {
  Pid tid = 0;
  double startMs = 0;
  double runMs = 0;
  // For each processor: how many of our events it has, and what each of those has counted.
  std::array<std::vector<double>, kProcessors> eventsMs;
};

struct Process {
  enum class Stage { Forking, Running, Exiting, Zombie, Reaped };

  Pid pid = 0;
  Process* parent = nullptr;
  Process* maker = nullptr;
  Pid makerTid = 0;
  Stage stage = Stage::Forking;
  bool inTree = false;
  bool subreaper = false;
  bool ignoresChildren = false;
  bool sharesMemory = false;  // between vfork and exec
  bool wasOrphaned = false;
  bool hasHadEvents = false;
  bool wasAnnounced = false;  // by the events of the machine
  bool ranSetId = false;      // it, or one that it descends from
  bool hidden = false;        // as by hidepid
  bool timerArmed = false;
  double timerEveryMs = 0, timerLeftMs = 0;
  bool traced = false;
  std::optional<JournalRecord::Kind> owed;  // it waits for the launcher to write this
  int exitCode = 0;
  Process* waitsFor = nullptr;  // a child that is still forking, or that shares its memory
  std::vector<Thread> threads;  // the live ones
  std::string name;
  std::uint64_t layout = 1;
  std::uint64_t rssPages = 100, peakPages = 100;
  double startMs = 0;
  CpuTime own, reaped;
  double stolenMs = 0;  // from it, and from those that it reaped
  std::uint64_t faults = 0, reapedFaults = 0;

  bool isPresent() const { return stage != Stage::Reaped; }
  bool canAct() const { return stage == Stage::Running && waitsFor == nullptr && !owed; }
  bool hasMainThread() const { return !threads.empty() && threads.front().tid == pid; }
};

class World {
 public:
  enum class Fork { Plain, Vfork, CloneParent };

  World(const Traits& kernel, Random& random) : traits(kernel), random_(random) {
    init = &add(nullptr);
    init->name = "init";
    init->stage = Process::Stage::Running;
    init->subreaper = true;
    host = &start(*init, "host");
  }

  const Traits traits;
  double nowMs = kBootMs;
  Process *init, *host;
  std::ostream* log = nullptr;
  std::deque<Process> everyone;  // in order of birth
  std::vector<Process*> present;
  Pid newestPid = 0;
  int listings = 0;  // of /proc
  std::vector<PerfRecord> records;
  bool coversMachine = false;  // our events do
  bool lostRecords = false;    // since they were last taken
  std::vector<Pid> firedTimers;
  Process* journalist = nullptr;  // the launcher, until its journal ends
  std::vector<JournalRecord> journal;

  // The truth about the tree.
  double usedMs = 0;
  double escapedMs = 0;        // went with processes that nobody in the tree waited for
  double escapedStolenMs = 0;  // so that only events ever counted it
  double reportedAtExitMs = 0;
  std::size_t mostAtOnce = 0;  // zombies too
  bool everLostRecords = false;
  bool everSetId = false;

  template <typename... Parts>
  void say(const Parts&... parts) const {
    if (log != nullptr) ((*log << nowMs - kBootMs << ": ") << ... << parts) << '\n';
  }

  Process* withPid(Pid pid) const {
    const auto found = std::find_if(present.begin(), present.end(), [&](const Process* p) { return p->pid == pid; });
    return found == present.end() ? nullptr : *found;
  }

  std::pair<Process*, Thread*> withTid(Pid tid) const {
    for (Process* process : present) {
      for (Thread& thread : process->threads) {
        if (thread.tid == tid) return {process, &thread};
      }
    }
    return {nullptr, nullptr};
  }

  std::uint64_t toTicks(double ms) const { return static_cast<std::uint64_t>(ms / traits.features.tickMs); }
  bool hasFreePid() const { return nextPid(false) != 0; }

  // `thread` is null if that is the main one, and has ended.
  Stat statOf(const Process& process, const Thread* thread, bool ofThread) const {
    Stat stat;
    const bool isMain = thread == nullptr || thread->tid == process.pid;
    const bool ended = isMain && !process.hasMainThread();
    const CpuTime own = ofThread && thread != nullptr ? CpuTime{0, thread->runMs, 0} : process.own;
    stat.name = process.name;
    stat.state = ended && process.stage != Process::Stage::Exiting ? 'Z' : 'S';
    stat.exiting = ended;
    stat.isThread = !isMain;
    stat.ppid = process.parent != nullptr ? process.parent->pid : 0;
    // No kernel that has events lacks these.
    const bool countsFaults = traits.features.faults || traits.features.processEvents || traits.traces;
    stat.minorFaults = countsFaults ? process.faults : 0;
    stat.reapedMinorFaults = countsFaults ? process.reapedFaults : 0;
    stat.userTicks = toTicks(own.userMs);
    stat.kernelTicks = toTicks(own.kernelMs);
    stat.reapedUserTicks = toTicks(process.reaped.userMs);
    stat.reapedKernelTicks = toTicks(process.reaped.kernelMs);
    stat.threadCount = process.threads.size() + (process.hasMainThread() ? 0 : 1);
    stat.startTicks = toTicks(isMain ? process.startMs : thread->startMs);
    stat.rssPages = ended ? 0 : process.rssPages;
    stat.layout = ended ? 0 : process.layout;
    if (stat.exited()) stat.waitStatus = process.exitCode << 8;
    return stat;
  }

  // A whole fork and exec, for setting the scene.
  Process& start(Process& parent, const std::string& name) {
    Process& child = beginFork(parent, Fork::Plain);
    finishFork(child);
    exec(child, name);
    return child;
  }

  void burn(Process& process, double ms) {
    burn(process, anyThread(process), ms);
    say(process.pid, " has used ", process.own.totalMs);
  }

  // The child can be seen from here on, and its maker waits for finishFork.
  Process& beginFork(Process& maker, Fork kind) {
    Thread& thread = anyThread(maker);
    burn(maker, thread, callMs());
    Process& child = add(kind == Fork::CloneParent ? maker.parent : &maker, inherit(thread));
    child.maker = &maker;
    child.makerTid = thread.tid;
    child.inTree = maker.inTree;
    const auto inTree = std::count_if(present.begin(), present.end(), [](const Process* p) { return p->inTree; });
    mostAtOnce = std::max(mostAtOnce, static_cast<std::size_t>(inTree));
    child.ranSetId = maker.ranSetId && !child.hasHadEvents;
    child.ignoresChildren = maker.ignoresChildren;
    child.sharesMemory = kind == Fork::Vfork;
    child.name = maker.name;
    child.layout = maker.layout;
    child.traced = maker.traced;
    // The kernel writes its id into its memory, before its first stop.
    if (child.traced && random_.chance(0.5)) child.faults = 1;
    maker.waitsFor = &child;
    say(maker.pid, " forks ", child.pid, ", a child of ", child.parent->pid);
    return child;
  }

  void finishFork(Process& child) {
    emit(*withTid(child.makerTid).second, PerfRecord::Kind::Fork, child.pid, child.pid, child.maker->pid);
    if (child.traced) {
      journal.push_back({JournalRecord::Kind::Fork, nowMs, child.pid, child.maker->pid});
      if (random_.chance(0.5)) {
        journal.back().makerPid = child.parent->pid;
        journal.back().program = {child.name, child.name};
      }
    }
    child.wasAnnounced = coversMachine;
    child.stage = Process::Stage::Running;
    startTicks_[child.pid] = toTicks(nowMs);
    say(child.pid, " runs");
    if (!child.sharesMemory) child.maker->waitsFor = nullptr;
  }

  void startThread(Process& process) {
    Thread& maker = anyThread(process);
    burn(process, maker, callMs());
    Thread thread = inherit(maker);
    thread.tid = newestPid = nextPid(false);
    thread.startMs = nowMs;
    emit(maker, PerfRecord::Kind::Fork, process.pid, thread.tid, process.pid);
    say(process.pid, " starts thread ", thread.tid);
    process.threads.push_back(std::move(thread));
  }

  // Any but the last; perhaps the main one.
  void endThread(Process& process) { endThread(process, random_.below(process.threads.size())); }

  // From any thread. The kernel takes our events away from a set-id program.
  void exec(Process& process, const std::string& name, bool setId = false) {
    setId &= !process.traced;
    if (process.traced) process.owed = JournalRecord::Kind::Exec;
    const Pid tid = anyThread(process).tid;
    while (process.threads.size() > 1) endThread(process, process.threads.front().tid == tid ? 1 : 0);
    Thread& thread = process.threads.front();
    thread.tid = process.pid;
    burn(process, thread, callMs());
    releaseMaker(process);
    process.name = name;
    process.layout = ++layouts_;
    say(process.pid, " execs ", name, setId ? ", set-id" : "");
    everSetId |= setId && process.inTree && !traits.machineEvents;
    process.ranSetId |= setId && process.hasHadEvents;
    if (setId) dropEvents(process, thread);
    emit(thread, PerfRecord::Kind::Exec, process.pid, process.pid, 0, name);
  }

  // Its last records are written here, and it is a zombie after finishExit.
  void beginExit(Process& process) {
    burn(process, callMs());
    while (!process.threads.empty()) endThread(process, 0);
    releaseMaker(process);
    process.stage = Process::Stage::Exiting;
  }

  void finishExit(Process& process) {
    Thread uncounted;
    burn(process, uncounted, callMs());
    process.stage = Process::Stage::Zombie;
    say(process.pid, " is a zombie");
    Process* adopter = process.parent;
    while (!adopter->subreaper) adopter = adopter->parent;
    for (Process* child : childrenOf(process)) {
      child->parent = adopter;
      child->wasOrphaned = true;
      say(adopter->pid, " adopts ", child->pid);
      if (child->stage == Process::Stage::Zombie) notifyParent(*child);
    }
    notifyParent(process);
  }

  // The launcher writes what it owes, and lets the process go on.
  void serve(Process& process) {
    JournalRecord record{
        *std::exchange(process.owed, std::nullopt), nowMs, process.pid, 0, {process.name, process.name}};
    say("the launcher serves ", process.pid);
    if (record.kind == JournalRecord::Kind::Zombie) {
      record.zombie = {statOf(process, nullptr, false), static_cast<std::uint64_t>(process.own.totalMs * 1e6)};
      process.traced = false;
      if (dropsChildren(*process.parent)) release(process, false);
    }
    if (journalist != nullptr) journal.push_back(std::move(record));
  }

  void endJournal() {
    if (std::exchange(journalist, nullptr) == nullptr) return;
    say("the journal ends");
    journal.push_back({JournalRecord::Kind::End, nowMs});
    for (Process* process : std::vector(present)) {
      process->traced = false;
      if (process->owed) serve(*process);
    }
  }

  void exit(Process& process) {
    beginExit(process);
    finishExit(process);
  }

  // Its parent waits for it.
  void reap(Process& zombie) {
    burn(*zombie.parent, callMs());
    release(zombie, true);
  }

  std::vector<Process*> childrenOf(const Process& parent) const {
    std::vector<Process*> children;
    std::copy_if(present.begin(), present.end(), std::back_inserter(children),
                 [&](const Process* process) { return process->parent == &parent; });
    return children;
  }

 private:
  double callMs() { return 0.02 + random_.upTo(0.02); }
  Thread& anyThread(Process& process) { return process.threads[random_.below(process.threads.size())]; }
  void notifyParent(Process& zombie) {
    if (zombie.traced || zombie.parent == journalist) {
      zombie.owed = JournalRecord::Kind::Zombie;
    } else if (dropsChildren(*zombie.parent)) {
      release(zombie, false);
    }
  }
  bool dropsChildren(const Process& parent) const { return parent.ignoresChildren || &parent == init; }

  static Thread inherit(const Thread& maker) {
    Thread thread;
    for (std::size_t i = 0; i < kProcessors; ++i) thread.eventsMs[i].resize(maker.eventsMs[i].size());
    return thread;
  }

  // 0 if there is none.
  Pid nextPid(bool withinATick) const {
    for (Pid tried = 0, pid = newestPid; tried < traits.pidMax; ++tried) {
      pid = pid % traits.pidMax + 1;
      const auto last = startTicks_.find(pid);
      const bool tooSoon = !withinATick && last != startTicks_.end() && last->second == toTicks(nowMs);
      if (!tooSoon && withPid(pid) == nullptr && withTid(pid).first == nullptr) return pid;
    }
    return 0;
  }

  Process& add(Process* parent, Thread thread = {}) {
    const bool reports = coversMachine || (!thread.eventsMs[0].empty() && !thread.eventsMs[1].empty());
    thread.tid = newestPid = nextPid(traits.reusesPidsWithinATick && reports);
    startTicks_[newestPid] = toTicks(nowMs);
    Process& process = everyone.emplace_back();
    process.pid = newestPid;
    process.parent = parent;
    process.startMs = nowMs;
    process.exitCode = static_cast<int>(everyone.size() % 256);
    process.hasHadEvents = !thread.eventsMs[0].empty();
    process.threads.push_back(std::move(thread));
    present.push_back(&process);
    return process;
  }

  void burn(Process& process, Thread& thread, double ms) {
    const double kernelMs = random_.upTo(ms);
    const double stolenMs = ms * traits.stolenShare;
    process.own += {ms, ms - kernelMs, kernelMs};
    process.stolenMs += stolenMs;
    ++process.faults;
    thread.runMs += ms;
    for (double& countedMs : thread.eventsMs[random_.below(kProcessors)]) countedMs += ms + stolenMs;
    nowMs += ms + stolenMs;
    if (process.inTree) usedMs += ms;
    // A timer is checked only on the kernel's ticks.
    if (process.timerArmed && (process.timerLeftMs -= ms) <= 0 &&
        random_.chance(ms / traits.features.schedulerTickMs)) {
      process.timerLeftMs = process.timerEveryMs;
      process.timerArmed = process.timerEveryMs > 0;
      firedTimers.push_back(process.pid);
    }
  }

  void endThread(Process& process, std::size_t index) {
    say(process.pid, " ends thread ", process.threads[index].tid);
    dropEvents(process, process.threads[index]);
    process.threads.erase(process.threads.begin() + static_cast<long>(index));
  }

  void dropEvents(const Process& process, Thread& thread) {
    const Pid ppid = traits.exitNamesParent ? process.parent->pid : process.pid;
    emit(thread, PerfRecord::Kind::Exit, process.pid, thread.tid, ppid);
    for (std::uint32_t processor = 0; processor < kProcessors && traits.timeAtExit; ++processor) {
      const std::vector<double>& counts = thread.eventsMs[processor];
      if (!counts.empty()) reportedAtExitMs += counts.front();
      for (const double ms : counts) {
        const auto ns = static_cast<std::uint64_t>(ms * 1e6);
        records.push_back({PerfRecord::Kind::CpuTime, nowMs, process.pid, thread.tid, 0, ns, processor, {}});
      }
    }
    thread.eventsMs = {};
  }

  // Once for each event that the thread has on the processor where it happens to run.
  void emit(const Thread& thread, PerfRecord::Kind kind, Pid pid, Pid tid, Pid ppid, const std::string& name = {}) {
    const std::size_t processor = random_.below(kProcessors);
    for (std::size_t copies = coversMachine ? 1 : thread.eventsMs[processor].size(); copies > 0; --copies) {
      // Each processor has a ring, so one can be full while another has room.
      const bool lost = records.size() >= traits.ringRecords && random_.chance(0.7);
      lostRecords |= lost;
      everLostRecords |= lost;
      if (lost) say("a record of ", pid, " is lost");
      if (!lost) records.push_back({kind, nowMs, pid, tid, ppid, 0, 0, name});
    }
  }

  static void releaseMaker(Process& child) {
    if (std::exchange(child.sharesMemory, false)) child.maker->waitsFor = nullptr;
  }

  void release(Process& zombie, bool waited) {
    Process& parent = *zombie.parent;
    if (waited) {
      parent.reaped += zombie.own + zombie.reaped;
      parent.reapedFaults += zombie.faults + zombie.reapedFaults;
      parent.stolenMs += zombie.stolenMs;
    }
    if (zombie.inTree && !(waited && parent.inTree)) {
      escapedMs += zombie.own.totalMs + zombie.reaped.totalMs;
      escapedStolenMs += zombie.stolenMs;
    }
    zombie.stage = Process::Stage::Reaped;
    say(parent.pid, waited ? " reaps " : " drops ", zombie.pid, " with ", zombie.own.totalMs, " + ",
        zombie.reaped.totalMs);
    present.erase(std::find(present.begin(), present.end(), &zombie));
  }

  Random& random_;
  std::map<Pid, std::uint64_t> startTicks_;  // of each pid's last owner
  std::uint64_t layouts_ = 1;
};

}  // namespace simulator
