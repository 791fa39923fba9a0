// What /proc says, as killTree needs it. real_control.cc implements the rest, and test/simulator stands in for that.
#pragma once

#include <algorithm>

#include "linux/kernel/kernel.h"
#include "posix/control.h"

namespace procscope {

// The tag is the limit on RSS. Linux does not enforce it, and passes it on to every descendant.
class LinuxControl : public Control {
 public:
  Read<Standing> read(Pid pid) final {
    const Read<Stat> stat = readStat(pid);
    if (!stat) return stat.error();
    // In its last moment, a process shows no threads, parent or limits.
    const bool isVanishing = stat->threadCount == 0 && stat->ppid == 0;
    return Standing{stat->name,     stat->ppid,  stat->startTicks, stat->exited(),
                    stat->isThread, isVanishing, stat->rssLimit};
  }

  StopState readMotion(Pid pid, std::uint64_t start) final {
    const std::vector<ThreadStat> threads = readThreadStats(pid);
    StopState motion = threads.empty() && exists(pid) ? StopState::Uninterruptible : StopState::Stopped;
    for (const auto& [tid, stat] : threads) {
      if (tid == pid && stat.startTicks != start) return StopState::Stopped;
      if (stat.state == 'T' || stat.state == 't' || stat.state == 'Z') continue;
      motion = std::max(motion, stat.state == 'D' ? StopState::Uninterruptible : StopState::Running);
    }
    return motion;
  }

 protected:
  virtual Read<Stat> readStat(Pid pid) = 0;
  virtual std::vector<ThreadStat> readThreadStats(Pid pid) = 0;
};

}  // namespace procscope
