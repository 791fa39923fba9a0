// Finds the processes of a systemd unit in its cgroup. That needs no privilege, and no word with systemd.
#pragma once

#include <string>
#include <vector>

#include "core/readings.h"

namespace procscope {

// For one thread, and one unit.
class UnitCgroup {
 public:
  // Without a suffix that systemd knows, the name is that of a service.
  explicit UnitCgroup(std::string name);
  // Those of the cgroups below it too. None while it is not running.
  std::vector<Pid> listProcesses();

 private:
  std::string name_;
  // Kept once found, so that a user's unit does not pass for the system's while that restarts.
  std::string folder_;
};

}  // namespace procscope
