// Follows the cgroups that the tree's processes were found in, each at the slowest pace that serves.
#pragma once

#include <string>
#include <vector>

#include "core/tracker.h"
#include "linux/kernel/kernel.h"

namespace procscope {

class CgroupWatch {
 public:
  CgroupWatch(Kernel& kernel, Tracker& tracker) : kernel_(kernel), tracker_(tracker) {}

  // Reads which cgroup a process is in. Gives its id, or unknown.
  double find(Pid pid, double nowMs);
  // One of the tree may have been killed for memory.
  void noteExit() { exitedSinceRead_ = true; }
  // Limits matter only while the tree `runs`.
  void read(double nowMs, bool runs, bool last);

 private:
  struct Cgroup {
    std::string membership;  // empty once its id is free
    CgroupReading reading;
    double readAtMs = 0;
  };

  void read(std::size_t id, double nowMs);

  Kernel& kernel_;
  Tracker& tracker_;
  std::vector<Cgroup> cgroups_;
  bool exitedSinceRead_ = false;
  double exitsReadAtMs_ = 0;
};

}  // namespace procscope
