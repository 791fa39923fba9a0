// PSS is costly, and changes in an idle process too. It is read in rounds, which take a fixed share of a core.
#pragma once

#include <optional>
#include <vector>

#include "core/process_id.h"

namespace procscope {

class PssRounds {
 public:
  bool isDue(double nowMs) const { return left_.empty() && nowMs >= nextMs_; }

  void begin(std::vector<ProcessId> ids, double nowMs) {
    left_ = std::move(ids);
    nextMs_ = nowMs + kShortestGapMs;
  }

  std::optional<ProcessId> takeNext() {
    if (left_.empty()) return std::nullopt;
    const ProcessId id = left_.back();
    left_.pop_back();
    return id;
  }

  void charge(double spentMs) { nextMs_ += spentMs / kShare; }

 private:
  static constexpr double kShare = 0.03;
  static constexpr double kShortestGapMs = 500;

  std::vector<ProcessId> left_;
  double nextMs_ = 0;
};

}  // namespace procscope
