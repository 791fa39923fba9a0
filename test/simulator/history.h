// One random history: a kernel, a tree, all that it does and when it is sampled follow from the seed.
#pragma once

#include <sstream>
#include <stdexcept>

#include "capture.h"

namespace simulator {

// What a tree does besides fork, exec, exit and wait. Most histories lack each, so that they have an exact total.
struct Habits {
  bool cloneParent, ignoredChildren, subreapers, setId, threads;
};

class History {
 public:
  // From this seed on, events cover the whole machine.
  static constexpr std::uint64_t kFirstMachineSeed = 1'000'000'000'000'000;

  History(std::uint64_t seed, std::ostream* log)
      : random_(seed), hostReapsRoot_(seed % 2 == 0), machineEvents_(seed >= kFirstMachineSeed) {
    world_.log = log;
  }

  // Throws what went wrong.
  void run() {
    startCapture();
    for (std::size_t samples = 5 + random_.below(25); samples > 0; --samples) {
      pass(random_.chance(0.1) ? 1200 : intervalMs_, random_.below(busyness_));
      sample();
      if (random_.chance(0.04)) checkAtRest();
      if (random_.chance(0.005)) {
        journalWasCut_ = true;
        world_.endJournal();
      }
    }
    windDown();
    frozen_ = true;
    sample(true);
    checkEnd();
  }

 private:
  Traits chooseTraits() {
    Traits traits;
    Features& features = traits.features;
    const double share = random_.oneOf({1.0, 1.0, 0.7, 0.0});
    for (const auto& source : kOptionalSources) features.*source.second = random_.chance(share);
    features.processEvents = random_.chance(0.6);
    features.cpuTimers &= features.cpuClock;
    features.newestPid &= features.cpuClock;
    features.self = 2;
    // Fine ticks leave no room for an error to hide in.
    features.tickMs = random_.oneOf({10.0, 1.0 / 128});
    features.schedulerTickMs = 4;
    traits.timeAtExit = random_.chance(0.6);
    traits.exitNamesParent = random_.chance(0.6);
    if (random_.chance(0.2)) traits.ringRecords = 4 + random_.below(40);
    traits.stolenShare = random_.oneOf({0.0, 0.0, 0.01, 0.05});
    traits.pidMax = random_.oneOf<Pid>({14, 40, 32768});
    traits.traces = launched_ && random_.chance(0.4);
    traits.reusesPidsWithinATick = traits.ringRecords > 1000 && !habits_.setId;
    if (machineEvents_) {
      traits.machineEvents = features.processEvents = true;
      traits.traces = false;
    }
    return traits;
  }

  // Under a launcher, or of a tree that has been running for a while.
  void startCapture() {
    Options options;
    options.intervalMs = intervalMs_;
    options.machineEvents = true;
    options.pss = random_.chance(0.1);
    stranger_ = &world_.start(*world_.init, "stranger");
    top_ = root_ = &world_.start(*world_.host, launched_ ? "launcher" : "root");
    top_->inTree = true;
    top_->subreaper = launched_ || random_.chance(0.5);
    if (launched_) {
      root_ = &world_.beginFork(*top_, World::Fork::Plain);
      world_.finishFork(*root_);
      root_->traced = world_.traits.traces;
      world_.journalist = top_;
    }
    options.target =
        launched_ ? Target(Command{root_->pid, top_->pid, {"root", "root"}, 0, root_->traced}) : Pids{root_->pid};
    // Pids do not go all the way round while a capture starts.
    frozen_ = launched_ || world_.traits.pidMax < 1000;
    if (!launched_) pass(50, random_.below(100));

    const Traits& traits = world_.traits;
    for (const auto& [source, works] : traits.features.toCapabilities().sources) {
      if (!works) world_.say("no ", source);
    }
    world_.say("the capture of ", root_->pid, " starts; tick ", traits.features.tickMs, " ms, pid_max ", traits.pidMax,
               ", stolen ", traits.stolenShare, ", time at exit ", traits.timeAtExit, ", parent at exit ",
               traits.exitNamesParent, ", traced ", traits.traces);
    usedBeforeMs_ = world_.usedMs;
    const std::size_t bornBefore = world_.everyone.size();
    const std::vector<Process*> presentBefore = world_.present;
    capture_.emplace(world_, options, [this] { return interleave(); });
    usedUntilStartedMs_ = world_.usedMs - usedBeforeMs_;
    world_.escapedMs = 0;
    firstNewborn_ = world_.everyone.size();
    startedQuietly_ =
        std::all_of(world_.everyone.begin(), world_.everyone.end(),
                    [](const Process& process) {
                      return process.stage != Process::Stage::Forking && process.stage != Process::Stage::Exiting;
                    }) &&
        usedUntilStartedMs_ == 0 && bornBefore == firstNewborn_;
    started_ = true;
    startedAtMs_ = world_.nowMs;
    frozen_ = false;
    if (launched_) return world_.exec(*root_, "root");

    allowForTheStart(presentBefore);
  }

  // A running tree cannot be read all at once.
  void allowForTheStart(const std::vector<Process*>& presentBefore) {
    const Features& features = world_.traits.features;
    std::set<Pid> shown, ended;
    for (const auto& [id, process] : capture_->processes) {
      (process.exited ? ended : shown).insert(process.pid);
    }
    // One that moved in mid-search may have been missed, and then has no baseline.
    for (const Process* process : presentBefore) {
      const bool missed = process->inTree && shown.count(process->pid) + ended.count(process->pid) == 0;
      if (!missed || startedQuietly_) continue;
      baselineSlackMs_ += process->own.totalMs + process->reaped.totalMs;
      missed_.push_back(process);
    }
    for (Process& process : world_.everyone) {
      if (!process.inTree) continue;
      // A baseline that is cut to ticks lets that much of the time before it count.
      baselineSlackMs_ += ((process.reaped.totalMs > 0 ? 2 : 0) + (features.cpuClock ? 0 : 2)) * features.tickMs;
      if (!process.isPresent() || shown.count(process.pid) != 0) continue;
      if (process.stage == Process::Stage::Zombie && ended.count(process.pid) != 0) continue;
      // An orphan that has left before it could be seen is a stranger.
      const Process* above = process.parent;
      while (above != nullptr && shown.count(above->pid) == 0) above = above->parent;
      const bool isForking = process.stage == Process::Stage::Forking;
      const bool isAnnounced =
          shown.count(process.maker->pid) != 0 &&
          (machineEvents_ ? process.wasAnnounced || isForking : isForking && process.maker->hasHadEvents);
      process.inTree = above != nullptr || process.hasHadEvents || isAnnounced;
    }
  }

  // The sampler can lose its core between any two calls, and the host can run out of descriptors.
  bool interleave() {
    if (frozen_) return true;
    if (races_ < kMostRacesInATick && random_.chance(raciness_)) {
      ++races_;
      pass(0, 1 + random_.below(random_.chance(0.1) ? 40 : 4));
    }
    if (!started_ || !random_.chance(shortages_)) return true;
    world_.say("  out of descriptors");
    return false;
  }

  void pass(double ms, std::size_t steps) {
    const double untilMs = world_.nowMs + ms;
    for (; steps > 0; --steps) step(*world_.present[random_.below(world_.present.size())]);
    world_.nowMs = std::max(world_.nowMs, untilMs);
  }

  void step(Process& process) {
    if (process.owed) return world_.serve(process);
    if (process.stage == Process::Stage::Forking) return world_.finishFork(process);
    if (process.stage == Process::Stage::Exiting) return world_.finishExit(process);
    if (process.stage == Process::Stage::Zombie) {
      if (&process != root_ && process.parent->canAct() && random_.chance(0.7)) world_.reap(process);
      return;
    }
    const bool isScenery = &process == world_.init || &process == world_.host || (launched_ && &process == top_);
    if (process.canAct() && !isScenery) act(process);
  }

  void act(Process& process) {
    const bool mayEnd = &process != root_ && &process != stranger_;
    const bool hasRoom = !ending_ && world_.present.size() < 16 && world_.hasFreePid();
    const std::size_t dice = random_.below(100);
    if ((dice < 20 || ending_) && mayEnd) {
      world_.beginExit(process);
      if (random_.chance(0.7)) world_.finishExit(process);
    } else if (dice < 30 || process.sharesMemory) {
      world_.exec(process, "program-" + std::to_string(++programs_), habits_.setId && random_.chance(0.2));
    } else if (dice < 60 && hasRoom && (process.inTree || machineEvents_ || random_.chance(0.3))) {
      const bool sibling =
          habits_.cloneParent && process.inTree && (started_ || &process != root_) && random_.chance(0.4);
      Process& child = world_.beginFork(process, sibling                ? World::Fork::CloneParent
                                                 : random_.chance(0.15) ? World::Fork::Vfork
                                                                        : World::Fork::Plain);
      if (random_.chance(0.8)) world_.finishFork(child);
    } else if (dice >= 60 && dice < 68 && habits_.threads) {
      if (hasRoom && process.threads.size() < 3) return world_.startThread(process);
      if (process.threads.size() > 1) world_.endThread(process);
    } else if (dice >= 68 && dice < 72) {
      if (habits_.ignoredChildren) process.ignoresChildren = true;
    } else if (dice >= 72 && dice < 78) {
      if (habits_.subreapers) process.subreaper = true;
    } else {
      world_.burn(process, random_.upTo(random_.oneOf({0.5, 5.0, 50.0})));
    }
  }

  // Until only the root is left, and its launcher. Sampling goes on meanwhile.
  void windDown() {
    ending_ = true;
    const auto isLeft = [&](const Process* process) { return process->inTree && process != root_ && process != top_; };
    while (std::any_of(world_.present.begin(), world_.present.end(), isLeft)) {
      pass(intervalMs_, 40);
      if (random_.chance(0.5)) sample();
    }
    if (!launched_) return hostReapsRoot_ ? reapRoot() : void();
    if (root_->owed) world_.serve(*root_);
    world_.exit(*root_);
    if (random_.chance(0.5)) sample();
    if (root_->owed) world_.serve(*root_);
    world_.endJournal();
  }

  // What it uses after its last reading, with a last child, is then in the host's account alone.
  void reapRoot() {
    frozen_ = true;
    if (random_.chance(0.5) && world_.hasFreePid() && !root_->ignoresChildren) {
      Process& child = world_.start(*root_, "last");
      world_.burn(child, random_.upTo(20));
      if (random_.chance(0.5)) sample();
      world_.exit(child);
      world_.reap(child);
    }
    world_.burn(*root_, random_.upTo(20));
    world_.exit(*root_);
    if (random_.chance(0.5)) sample();
    const double escapedMs = world_.escapedMs;
    world_.reap(*root_);
    sample();
    const bool seesAll = capture_->isComplete() && startedQuietly_ && !world_.everSetId && shortages_ == 0;
    require(!capture_->lacksLastMoments || !seesAll || habits_.cloneParent, "the host's account was not used");
    if (!capture_->lacksLastMoments && !habits_.cloneParent) world_.escapedMs = escapedMs;
  }

  void sample(bool last = false) {
    const CpuTime before = capture_->total;
    races_ = 0;
    const auto isBlind = [](const Process* process) {
      // Once its main thread has ended, it looks like any process that is ending.
      return process->hasHadEvents && process->ranSetId && process->canAct() && process->hasMainThread();
    };
    std::vector<Process*> blind;
    std::copy_if(world_.present.begin(), world_.present.end(), std::back_inserter(blind), isBlind);
    capture_->sample(last);
    require(!capture_->isComplete() || shortages_ > 0 || !startedQuietly_ ||
                std::none_of(blind.begin(), blind.end(), isBlind),
            "the capture is complete, though a set-id program ran all through a sample");
    const CpuTime& total = capture_->total;
    require(total.totalMs >= before.totalMs && total.userMs >= before.userMs && total.kernelMs >= before.kernelMs,
            "the total fell from ", before.totalMs, " to ", total.totalMs);
    const double truthMs = world_.usedMs - (launched_ ? 0 : usedBeforeMs_);
    // The accounts may credit the events' counts 2 ms ahead of the kernel's, and those can hold stolen time.
    const double stolenMs = world_.escapedStolenMs + (world_.traits.stolenShare > 0 ? 2 : 0);
    require(total.totalMs <= truthMs + baselineSlackMs_ + stolenMs + kRoundingMs,
            "time was counted twice: the total is ", total.totalMs, " ms, and the truth ", truthMs);
  }

  // Once nothing has happened for a while, the live processes are the right ones.
  void checkAtRest() {
    frozen_ = true;
    for (Process* process : std::vector(world_.present)) {
      if (process->owed) world_.serve(*process);
    }
    for (int round = 0; round < 4; ++round) {
      pass(600, 0);
      sample();
    }
    frozen_ = false;
    std::set<Pid> shown;
    for (const auto& [id, process] : capture_->processes) {
      const Process* const truth = world_.withPid(process.pid);
      if (process.exited) continue;
      require(truth != nullptr && truth->stage != Process::Stage::Zombie, "the exit of ", process.pid, " was missed");
      require(shown.insert(process.pid).second, process.pid, " is alive twice");
    }
    // Polling cannot tell that pids have gone all the way round.
    if (world_.traits.pidMax < 1000) return;
    for (const Process* process : world_.present) {
      if (!isBelowTop(*process) || process->stage == Process::Stage::Zombie || process->own.totalMs == 0) continue;
      if (process->startMs < startedAtMs_ && !startedQuietly_) continue;
      require(shown.count(process->pid) != 0, process->pid, " is alive, and was never found");
    }
  }

  bool isBelowTop(const Process& process) const {
    return process.parent != nullptr && (process.parent == top_ || isBelowTop(*process.parent));
  }

  void checkEnd() {
    const Features& features = world_.traits.features;
    // The reaped time of the root and its launcher is cut to ticks, and so is their own without a clock.
    const double slackMs = ((launched_ ? 4 : 2) + (features.cpuClock ? 0 : 2)) * features.tickMs + kRoundingMs;
    const double launchersMs = launched_ ? top_->own.totalMs : 0;
    double truthMs = world_.usedMs - (launched_ ? launchersMs : usedBeforeMs_ + usedUntilStartedMs_);
    // An older process counts from when it is found.
    for (const Process* process : missed_) {
      if (process->inTree) truthMs -= process->own.totalMs + process->reaped.totalMs;
    }
    require(capture_->total.totalMs >= truthMs - world_.escapedMs - slackMs, "time was lost: the total is ",
            capture_->total.totalMs, " ms, and the truth ", truthMs, ", of which nobody waited for ", world_.escapedMs);
    const bool seesEachExec = capture_->isComplete() && startedQuietly_ && world_.traits.pidMax > 1000;
    require(!capture_->mixedUpPrograms || !seesEachExec, "a command line was mixed up");

    const bool eventsSawAll =
        world_.traits.traces ? !journalWasCut_ : features.processEvents && !world_.everLostRecords && !world_.everSetId;
    require(capture_->isComplete() || !eventsSawAll || !startedQuietly_,
            "there is a gap with no cause: ", capture_->gaps.empty() ? "" : capture_->gaps.front());
    if (capture_->isComplete() && !world_.everSetId && launched_ && features.cpuClock) {
      require(capture_->total.totalMs >= 0.95 * world_.reportedAtExitMs - slackMs, "time that events gave was lost");
    }
    require(capture_->mostAlive <= std::max<std::size_t>(1, world_.mostAtOnce) || !seesEachExec || shortages_ > 0,
            capture_->mostAlive, " were shown at once, and there were ", world_.mostAtOnce);
    double briefChildrenMs = 0;
    for (const auto& [id, process] : capture_->processes) briefChildrenMs += process.briefChildrenMs;
    require(briefChildrenMs <= capture_->unattributedMs + 10 * kRoundingMs, "brief children used ", briefChildrenMs,
            " ms of ", capture_->unattributedMs);
    checkEachPid();
  }

  void checkEachPid() {
    struct Owners {
      std::vector<const Process*> all, newborn;
      std::vector<const Reported*> reported;
      double usedMs = 0, creditedMs = 0;
    };
    std::map<Pid, Owners> pids;
    for (std::size_t i = 0; i < world_.everyone.size(); ++i) {
      const Process& process = world_.everyone[i];
      if (!process.inTree) continue;
      pids[process.pid].all.push_back(&process);
      pids[process.pid].usedMs += process.own.totalMs;
      // A set-id program that ends between two samples looks like a plain exit, and its children go unnoticed.
      if (i >= firstNewborn_ && (process.hasHadEvents || !process.ranSetId))
        pids[process.pid].newborn.push_back(&process);
    }
    for (const auto& [id, process] : capture_->processes) {
      pids[process.pid].reported.push_back(&process);
      pids[process.pid].creditedMs += process.cpuMs - process.estimatedMs;
      require(process.exited || process.pid == root_->pid, "the exit of ", process.pid, " was missed");
    }
    for (const auto& [pid, owners] : pids) {
      const auto& [all, newborn, reported, usedMs, creditedMs] = owners;
      require(reported.size() <= all.size(), "a stranger was reported, or a process twice, as ", pid);
      // The events' count may have stolen time in it.
      require(creditedMs <= usedMs * (1 + world_.traits.stolenShare) + kRoundingMs, pid, " was credited with ",
              creditedMs, " ms, and used ", usedMs);
      for (const Reported* shown : reported) {
        const auto isIts = [&](const Process* process) { return process->exitCode == shown->exitCode; };
        require(std::isnan(shown->exitCode) || std::any_of(all.begin(), all.end(), isIts), pid,
                " has another's status");
      }
      if (!capture_->isComplete()) continue;
      require(reported.size() >= newborn.size(), "the capture is complete, and lacks a process with pid ", pid);
      for (std::size_t back = 1; back <= newborn.size() && startedQuietly_ && !world_.everSetId; ++back) {
        const Process& truth = *newborn[newborn.size() - back];
        const Reported& shown = *reported[reported.size() - back];
        require(shown.name == truth.name, pid, ", born at ", truth.startMs - kBootMs, ", ran ", truth.name, ", not ",
                shown.name);
        const bool isKnown = !std::isnan(shown.exitCode);
        require(shown.exitCode == truth.exitCode || (!isKnown && !world_.traits.traces), pid, " has status ",
                shown.exitCode);
        const double readMs = shown.cpuMs - shown.estimatedMs;
        require(!world_.traits.traces || !world_.traits.features.cpuClock ||
                    std::abs(readMs - truth.own.totalMs) < kRoundingMs,
                pid, " was traced, and has ", readMs, " ms of ", truth.own.totalMs);
        // A parent that is corrected only in a later sample shows as an adoption.
        require(!shown.orphaned || truth.wasOrphaned || raciness_ + shortages_ > 0 ||
                    truth.maker->stage != Process::Stage::Running,
                pid, " is no orphan");
      }
    }
  }

  template <typename... Parts>
  static void require(bool holds, const Parts&... parts) {
    if (holds) return;
    std::ostringstream message;
    (message << ... << parts);
    throw std::runtime_error(message.str());
  }

  // Records are rounded to microseconds, and the accounts ignore less than one.
  static constexpr double kRoundingMs = 0.02;
  static constexpr int kMostRacesInATick = 40;

  Random random_;
  const bool hostReapsRoot_;
  const bool machineEvents_;
  const Habits habits_{random_.chance(0.3), random_.chance(0.25), random_.chance(0.5), random_.chance(0.15),
                       random_.chance(0.5)};
  const bool launched_ = random_.chance(0.5);
  const double intervalMs_ = random_.oneOf({1.0, 10.0, 100.0});
  const std::size_t busyness_ = random_.oneOf<std::size_t>({5, 30, 150});
  const double raciness_ = random_.oneOf({0.0, 0.02, 0.2});
  World world_{chooseTraits(), random_};
  // Without descriptors, nothing can tell that a pid has changed hands.
  const double shortages_ = world_.traits.pidMax > 1000 ? random_.oneOf({0.0, 0.05}) : 0;
  std::optional<SimulatedCapture> capture_;
  Process* top_ = nullptr;  // the launcher, or else the root
  Process* root_ = nullptr;
  Process* stranger_ = nullptr;
  bool frozen_ = false, started_ = false, startedQuietly_ = false, ending_ = false, journalWasCut_ = false;
  double startedAtMs_ = 0, usedBeforeMs_ = 0, usedUntilStartedMs_ = 0, baselineSlackMs_ = 0;
  std::vector<const Process*> missed_;
  std::size_t firstNewborn_ = 0;
  int programs_ = 0, races_ = 0;
};

}  // namespace simulator
