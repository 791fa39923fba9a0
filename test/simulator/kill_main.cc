// usage: kill FIRST_SEED COUNT    ends random trees, and prints the seed of each history that fails, and why
#include <iostream>

#include "kill_world.h"
#include "posix/killer.h"

namespace simulator::killing {

// One call of killTree, with the steps that lib/sampling/kill-tree.ts takes.
class Call {
 public:
  Call(World& world, unsigned bit) : world_(world), bit_(bit), graceSteps_(world.random.below(6)) {
    std::vector<Seed> seeds;
    for (std::size_t count = 1 + world.random.below(3); count > 0; --count) {
      Process& target = world.random.chance(0.1) ? *world.host : world.anyProcess();
      // A sampler can know an earlier owner of the pid.
      const bool isStale = &target != world.host && world.random.chance(0.1);
      if (!target.isListed()) continue;
      seeds.push_back({target.pid, isStale ? static_cast<double>(target.start) - 1 : HUGE_VAL});
      if (!isStale && (!target.lasting || &target == world.host)) markTree(target);
    }
    auto control = std::make_unique<SimulatedControl>(world, bit);
    SimulatedControl& made = *control;
    killer_.emplace(std::move(control), seeds);
    made.hostWaits = false;
  }

  bool isOver() const { return !killer_; }

  void step() {
    const auto kind = steps_ >= graceSteps_ ? Killer::Step::Force
                      : steps_ == 0         ? Killer::Step::Ask
                                            : Killer::Step::Wait;
    demand(++steps_ < 200, "it never ended");
    try {
      if (killer_->step(kind)) finish();
    } catch (const Failure&) {
      demand(world_.shortOfDescriptors, "it failed for no reason");
      killer_.reset();
    }
    world_.readInThisStep.clear();
    for (const auto& [pid, process] : world_.owners) {
      demand(!process->runs() || process->killed || !(process->stopped || process->stopPending),
             "one was left stopped");
      demand(!process->runs() || !process->tagged || process->inTree != 0, "a stranger was left tagged");
    }
  }

 private:
  void markTree(Process& root) {
    root.inTree |= bit_;
    for (const auto& [pid, process] : world_.owners) {
      if (process->parent == &root) markTree(*process);
    }
  }

  void finish() {
    std::set<Pid> survivors;
    for (const Outcome& outcome : killer_->outcomes()) {
      demand(outcome.kind != Outcome::Stuck, "one was called stuck");
      if (outcome.kind == Outcome::Denied) survivors.insert(outcome.pid);
    }
    for (const auto& [pid, process] : world_.owners) {
      if (!process->runs() || (process->owed & bit_) == 0) continue;
      demand(process->denied, "one survived");
      demand(survivors.count(pid) != 0, "a survivor was not listed");
    }
    killer_.reset();
  }

  World& world_;
  const unsigned bit_;
  const std::size_t graceSteps_;
  std::size_t steps_ = 0;
  std::optional<PosixKiller> killer_;
};

void runHistory(std::uint64_t seed) {
  World world(seed);
  for (std::size_t rounds = 5 + world.random.below(20); rounds > 0; --rounds) {
    world.nowMs += world.random.upTo(10);
    world.runAll();
  }
  if (world.host->forking != nullptr) world.finishFork(*world.host->forking);
  world.calledAtTicks = world.ticks();
  std::deque<Call> calls;
  calls.emplace_back(world, 1);
  if (world.random.chance(0.3)) calls.emplace_back(world, 2);
  while (!calls.front().isOver() || !calls.back().isOver()) {
    Call& call = calls[world.random.below(calls.size())];
    if (!call.isOver()) call.step();
    world.nowMs += world.random.upTo(20);
    for (std::size_t rounds = world.random.below(4); rounds > 0; --rounds) world.runAll();
  }
}

}  // namespace simulator::killing

int main(int, char** argv) {
  int failures = 0;
  const std::uint64_t first = std::stoull(argv[1]);
  for (std::uint64_t seed = first; seed < first + std::stoull(argv[2]) && failures < 10; ++seed) {
    try {
      simulator::killing::runHistory(seed);
    } catch (const std::exception& error) {
      std::cout << "seed " << seed << ": " << error.what() << std::endl;
      ++failures;
    }
  }
  return failures > 0 ? 1 : 0;
}
