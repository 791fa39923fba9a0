// From Linux 6.15, a pidfd tells anyone how its process ended, also after the parent has reaped it.
#pragma once

#include <memory>
#include <optional>

#include "linux/kernel/descriptor.h"
#include "linux/kernel/kernel.h"
#include "linux/kernel/quota.h"

namespace procscope {

class ExitStatusHold final : public Kernel::Resource {
 public:
  // Null when refused.
  static std::unique_ptr<ExitStatusHold> open(Pid pid, Quota& descriptors);
  // Sees the status of a thread that has ended.
  static bool worksHere();

  ExitStatusHold(Descriptor pidfd, Quota::Lease lease) : pidfd_(std::move(pidfd)), lease_(std::move(lease)) {}

  std::optional<int> read() const;

 private:
  Descriptor pidfd_;
  Quota::Lease lease_;
};

}  // namespace procscope
