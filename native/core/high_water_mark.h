// The system's peak of a process's RSS covers its whole life. This tells which marks were reached during the capture.
#pragma once

#include <optional>

namespace procscope {

class HighWaterMark {
 public:
  explicit HighWaterMark(bool fromBirth) : beforeBytes_(fromBirth ? std::optional(0.0) : std::nullopt) {}

  // Takes each reading of the mark. Only a new program has a lower one than before.
  bool isOfCapture(double bytes) {
    if (!(bytes > 0)) return false;
    if (!beforeBytes_) beforeBytes_ = bytes;
    if (bytes < kLeastOfSameProgram * *beforeBytes_) beforeBytes_ = 0;
    return bytes > *beforeBytes_;
  }

 private:
  // Linux keeps the mark from counters that are a little off, so one that equals the RSS can fall somewhat with it.
  static constexpr double kLeastOfSameProgram = 0.5;

  std::optional<double> beforeBytes_;
};

}  // namespace procscope
