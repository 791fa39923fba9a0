// Machine::list on Linux. Callers ask about the same processes again and again, and most have not run in between.
#pragma once

#include <mutex>
#include <unordered_map>

#include "linux/kernel/kernel.h"

namespace procscope {

// Thread-safe.
class Listings {
 public:
  std::vector<Listing> list(Kernel& kernel, const std::vector<Pid>& pids);

 private:
  struct Row {
    std::optional<Stat> stat;
    std::optional<std::uint64_t> clockNs;
    double readAtMs = 0;
    double checkedAtMs = 0;
  };

  Row& refresh(Kernel& kernel, Pid pid, bool force = false);

  std::mutex mutex_;
  std::unordered_map<Pid, Row> rows_;
  double nowMs_ = 0;
};

}  // namespace procscope
