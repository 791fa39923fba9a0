// Our share of something that the host also needs, such as descriptors or timers.
#pragma once

#include <atomic>
#include <memory>

namespace procscope {

// Thread-safe.
class Quota {
  struct GiveBack {
    long count;
    void operator()(Quota* quota) const { quota->left_ += count; }
  };

 public:
  // Null when refused. Returns what it took when destroyed.
  using Lease = std::unique_ptr<Quota, GiveBack>;

  explicit Quota(long size) : left_(size) {}

  long left() const { return left_; }

  Lease take(long count = 1) {
    if (left_.fetch_sub(count) >= count) return Lease(this, {count});
    left_ += count;
    return Lease(nullptr, {0});
  }

 private:
  std::atomic<long> left_;
};

}  // namespace procscope
