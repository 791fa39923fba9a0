// The Kernel of the machine that we run on.
#pragma once

#include <memory>
#include <string>

#include "linux/kernel/kernel.h"
#include "linux/kernel/quota.h"

namespace procscope {

// One for each Node environment: what works here, and our share of what the host also needs. Thread-safe.
class RealKernel {
 public:
  // Throws Failure if /proc cannot be read at all.
  explicit RealKernel(const Machine::Settings& settings);

  const Features& features() const { return features_; }
  // Sees a record arrive. The first perf event on a machine can take tens of milliseconds to open.
  bool processEventsWork() const;
  // The result must not outlive this.
  std::unique_ptr<Kernel> connect();

 private:
  class Connection;

  const std::string procRoot_;
  const Features features_;
  Quota descriptors_;
  const long mostPidfds_;
  Quota pidfds_;
  Quota timers_;
};

}  // namespace procscope
