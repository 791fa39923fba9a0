// What is read of a new root on the JavaScript thread.
#pragma once

#include <memory>
#include <vector>

#include "core/source.h"
#include "linux/read/process_reader.h"

namespace procscope {

struct LinuxHeld final : HeldProcess {
  PidReading reading;
  std::vector<std::uint64_t> streams;  // the inodes of its own ends
  CpuTime hostsReaped;

  // Null unless `pid` is a process that we may see.
  static std::unique_ptr<LinuxHeld> read(Kernel& kernel, Pid pid, const std::vector<int>& hostsEnds) {
    auto held = std::make_unique<LinuxHeld>();
    held->hostsReaped = kernel.readOwnReaped();
    PidReading& reading = held->reading = readNewPid(kernel, pid);
    if (!reading.stat) return nullptr;
    const Stat& stat = *reading.stat;
    reading.program = {{stat.name, kernel.readCmdline(pid, 0, kMaxArgvBytes)}, stat.layout};
    if (kernel.features.fullStat) {
      held->ageMs = kernel.monotonicMs() - static_cast<double>(stat.startTicks) * kernel.features.tickMs;
    }
    for (const int end : hostsEnds) {
      if (const auto inode = kernel.readPeer(end)) held->streams.push_back(*inode);
    }
    return held;
  }
};

}  // namespace procscope
