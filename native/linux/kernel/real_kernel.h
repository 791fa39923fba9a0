// The Kernel of the machine that we run on.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "linux/kernel/kernel.h"
#include "linux/kernel/probe.h"
#include "linux/kernel/quota.h"

namespace procscope {

// One for each Node environment: what works here, and our share of what the host also needs. Thread-safe.
class RealKernel {
 public:
  // Throws Failure if /proc cannot be read at all.
  explicit RealKernel(const Machine::Settings& settings);

  const Features& features() const { return features_; }
  // With process events tried out, which can take tens of milliseconds.
  Features provenFeatures() const;
  // The result must not outlive this.
  std::unique_ptr<Kernel> connect();

 private:
  class Connection;

  double clockOffsetMs() const;
  // As probeEvents, which is not called again once it has given an answer.
  std::optional<EventsSeen> eventsSeen() const;

  const std::string procRoot_;
  const Features features_;
  Quota descriptors_;
  const long mostPidfds_;
  Quota pidfds_;
  Quota timers_;
  mutable std::mutex probing_;
  mutable std::optional<EventsSeen> eventsSeen_;
};

}  // namespace procscope
