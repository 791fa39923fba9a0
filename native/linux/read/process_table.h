// Every process of the machine, for finding a target by name, and for finding children where there is no cheaper way.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "linux/kernel/kernel.h"

namespace procscope {

// Shared by the samplers of one Node environment. Thread-safe.
class ProcessTable {
 public:
  struct Entry {
    Pid ppid = 0;
    std::string name;
    std::string argvStart;  // read once some sampler looks for a name

    bool isNamed(const std::string& wanted) const;
  };

  struct Filter {
    bool names = false;
    // Scans now, where it would otherwise wait until a scan is affordable.
    bool fresh = false;
    std::function<bool(Pid, const Entry&)> matches;
  };

  // Scans if that is due, and gives the matching pids; none if there has been no scan since `seenScan`, which it
  // updates.
  std::vector<Pid> poll(Kernel& kernel, const Filter& filter, unsigned long& seenScan);

 private:
  struct Row : Entry {
    unsigned long scan = 0;
    double readAtMs = 0;
    double patienceMs = 0;
    bool readable = false;
  };

  void scan(Kernel& kernel, bool rereadAll);

  std::mutex mutex_;
  std::unordered_map<Pid, Row> rows_;
  unsigned long scans_ = 0;
  double nextScanMs_ = 0;
  double lastCostMs_ = 0;
  bool withNames_ = false;
};

}  // namespace procscope
