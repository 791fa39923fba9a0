// The records of a perf ring that we ask for. Pure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/readings.h"

namespace procscope {

struct PerfRecord {
  enum class Kind { Fork, Exec, Exit, CpuTime };

  Kind kind = Kind::Fork;
  double timeMs = 0;  // on the monotonic clock
  Pid pid = 0;
  Pid tid = 0;
  // Fork: the process that made it, which for a thread is its own, and with CLONE_PARENT is not its parent.
  // Exit: its parent, or before Linux 5.7 itself.
  Pid ppid = 0;
  std::uint64_t cpuNs = 0;  // CpuTime: of a thread that has ended, on one processor
  std::uint32_t processor = 0;
  std::string name;  // Exec
};

// Appends the records in `bytes`, each of which ends in its time. Returns false if some were lost or are damaged.
bool parseTaskRecords(std::string_view bytes, std::vector<PerfRecord>& records);

}  // namespace procscope
