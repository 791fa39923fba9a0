// The CPU clocks of other processes: the cheapest way to ask whether one ran, or to be told when it does.
#pragma once

#include <time.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "linux/kernel/kernel.h"
#include "linux/kernel/quota.h"

namespace procscope {

std::optional<std::uint64_t> readCpuClock(Pid pid);

// Tells that a process has run, as Kernel::armTimer describes.
//
// Its signal goes to the thread that armed it, which must block all signals; no handler is involved. While it is
// armed, the process's own reading of its CPU clock moves in ticks.
class WakeTimer final : public Kernel::Resource {
 public:
  // Null when refused.
  static std::unique_ptr<WakeTimer> arm(Pid pid, double everyMs, Quota& quota);
  // The pid of a timer of this thread that has fired, if there is one.
  static std::optional<Pid> takeFired();
  // Tries one on the calling thread's own clock, which disturbs no process.
  static bool firesHere();

  WakeTimer(int id, Quota::Lease lease) : id_(id), lease_(std::move(lease)) {}
  WakeTimer(const WakeTimer&) = delete;
  WakeTimer& operator=(const WakeTimer&) = delete;
  ~WakeTimer() override;

 private:
  static std::unique_ptr<WakeTimer> create(clockid_t clock, int flags, long everyNs, Pid pid, Quota& quota);

  int id_;
  Quota::Lease lease_;
};

}  // namespace procscope
