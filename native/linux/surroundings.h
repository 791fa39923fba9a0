// What only findings need: descriptors, cgroups, zombies and the machine's load. An idle tree costs none of it.
#pragma once

#include <cmath>
#include <vector>

#include "linux/read/cgroup_watch.h"
#include "linux/reconciler.h"

namespace procscope {

class Surroundings {
 public:
  Surroundings(Kernel& kernel, Tracker& tracker, const Tree& tree, Reconciler& reconciler, bool wholeMachine)
      : kernel_(kernel),
        tracker_(tracker),
        tree_(tree),
        reconciler_(reconciler),
        cgroups_(kernel, tracker),
        wholeMachine_(wholeMachine) {}

  // Finds the cgroups of the first few processes, as their children may end before theirs is read.
  void start();
  // Its details are being read in this tick.
  void noteRan(ProcessId id) { ran_.push_back(id); }
  // For the whole machine, whose busy time is held against the clocks that have just been read.
  void readMachineLoad(double nowMs, bool fresh);
  // At the end of a tick.
  void read(double nowMs, bool last);

 private:
  void countZombies();

  Kernel& kernel_;
  Tracker& tracker_;
  const Tree& tree_;
  Reconciler& reconciler_;
  CgroupWatch cgroups_;
  const bool wholeMachine_;
  std::vector<ProcessId> ran_;
  std::vector<ProcessId> zombieParents_;
  double loadAtMs_ = -INFINITY;
  double zombiesAtMs_ = 0;
};

}  // namespace procscope
