// All that killTree asks of Linux. real_control.cc implements it, and test/simulator stands in for it.
//
// As with Kernel, a pid can have another owner at each call.
#pragma once

#include "linux/kernel/kernel.h"

namespace procscope {

enum class Signal { Stop, Continue, Chosen, Kill };
enum class Delivery { Sent, Gone, Denied };

class Control {
 public:
  virtual ~Control() = default;

  virtual Pid self() const = 0;
  // Differs between PID namespaces.
  virtual std::uint64_t namespaceId() const = 0;
  virtual double monotonicMs() = 0;
  // The start time of a process that is born now.
  virtual std::uint64_t nowTicks() = 0;
  virtual void sleep(double ms) = 0;

  // In rising order. Empty when it fails.
  virtual std::vector<Pid> listProcesses() = 0;
  virtual Read<Stat> readStat(Pid pid) = 0;
  virtual std::vector<ThreadStat> readThreadStats(Pid pid) = 0;
  // Also true of a process that /proc hides.
  virtual bool exists(Pid pid) = 0;

  // A pidfd of the pid's present owner. Null when there is none to be had.
  virtual Kernel::Handle hold(Pid pid) = 0;
  // To the process that is `held`, or else to the pid's present owner.
  virtual Delivery send(Pid pid, const Kernel::Resource* held, Signal signal) = 0;
  // Sets Stat::rssLimit, and gives what it was. Nothing when refused.
  virtual std::optional<std::uint64_t> swapRssLimit(Pid pid, std::uint64_t limit) = 0;
};

}  // namespace procscope
