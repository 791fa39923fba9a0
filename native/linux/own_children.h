// Node reaps its children at once, so their zombies are seldom seen. But the kernel then adds each one's whole time to
// the host's own account, which is exact. This gives what that account gains to those that have gone meanwhile.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "linux/reconciler.h"

namespace procscope {

class OwnChildren {
 public:
  OwnChildren(Kernel& kernel, Tracker& tracker, const Tree& tree, const Accounts& accounts, Reconciler& reconciler)
      : kernel_(kernel), tracker_(tracker), tree_(tree), accounts_(accounts), reconciler_(reconciler) {}

  // `reaped` is the host's account, from before any of its children in the tree was reaped.
  void start(const CpuTime& reaped) { reaped_ = reaped; }
  // Whether the tree has any, or can get one unasked. Otherwise the host's account is not read.
  bool areFollowed() const { return !reconciler_.ownChildren().empty() || tree_.withPid(kernel_.features.self); }
  // Removes those that have been reaped, and reports the exits of zombies that have waited too long for that.
  void settle(double nowMs, bool last);
  // One that the last call removed.
  ProcessRef justRemoved(Pid pid, std::uint64_t startTicks) const;

 private:
  struct Reaped {
    ProcessId id;
    Accounts::Ending ending;
    CpuTime known;
    double likelyMs;  // beyond what is known
    double mostMs;
  };
  struct Removed {
    Pid pid;
    std::optional<std::uint64_t> startTicks;
    ProcessRef tracked;
  };

  std::optional<CpuTime> findReaped(double nowMs);
  Reaped describe(ProcessId id, double exitMs, double nowMs);
  void remove(std::vector<Reaped>& all, const std::optional<CpuTime>& gain, double nowMs);

  Kernel& kernel_;
  Tracker& tracker_;
  const Tree& tree_;
  const Accounts& accounts_;
  Reconciler& reconciler_;
  CpuTime reaped_;
  std::vector<Removed> removed_;
};

}  // namespace procscope
