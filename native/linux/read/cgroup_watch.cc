#include "linux/read/cgroup_watch.h"

#include <algorithm>

namespace procscope {

namespace {

// Throttling is followed closely. Otherwise, a reading can only find that a limit was changed.
constexpr double kQuotaGapMs = 1000;
constexpr double kLimitsGapMs = 10'000;
// After exits. lib/analysis/findings/out-of-memory.ts counts on these.
constexpr double kExitsGapMs = 250;
constexpr double kExitsGapMsPerCgroup = 50;

}  // namespace

double CgroupWatch::find(Pid pid, double nowMs) {
  const std::string membership = kernel_.features.cgroups ? kernel_.readMembership(pid) : "";
  if (membership.empty()) return kUnknown;
  const auto idOf = [this](const std::string& wanted) {
    const auto isWanted = [&](const Cgroup& cgroup) { return cgroup.membership == wanted; };
    return static_cast<std::size_t>(std::find_if(cgroups_.begin(), cgroups_.end(), isWanted) - cgroups_.begin());
  };
  std::size_t id = idOf(membership);
  if (id == cgroups_.size()) {
    id = idOf("");
    if (id == Tracker::kMostCgroups) return kUnknown;
    cgroups_.resize(std::max(cgroups_.size(), id + 1));
    cgroups_[id] = {membership, {}, nowMs};
    read(id, nowMs);
  }
  return cgroups_[id].membership.empty() ? kUnknown : static_cast<double>(id);
}

void CgroupWatch::read(double nowMs, bool runs, bool last) {
  const double exitsGapMs = std::max(kExitsGapMs, kExitsGapMsPerCgroup * static_cast<double>(cgroups_.size()));
  const bool forExits = exitedSinceRead_ && (last || nowMs - exitsReadAtMs_ >= exitsGapMs);
  if (forExits) {
    exitedSinceRead_ = false;
    exitsReadAtMs_ = nowMs;
  }
  for (std::size_t id = 0; id < cgroups_.size() && (forExits || runs); ++id) {
    const Cgroup& cgroup = cgroups_[id];
    const double gapMs = cgroup.reading.quotaCores > 0 ? kQuotaGapMs : kLimitsGapMs;
    if (!cgroup.membership.empty() && (forExits || nowMs - cgroup.readAtMs >= gapMs)) read(id, nowMs);
  }
}

void CgroupWatch::read(std::size_t id, double nowMs) {
  Cgroup& cgroup = cgroups_[id];
  cgroup.readAtMs = nowMs;
  auto reading = kernel_.readCgroup(cgroup.membership);
  if (!reading) return cgroup.membership.clear();
  const auto before = cgroup.reading.numbers();
  const auto now = reading->numbers();
  const bool same = reading->path == cgroup.reading.path && std::equal(now.begin(), now.end(), before.begin(), isSame);
  cgroup.reading = std::move(*reading);
  if (!same) tracker_.cgroup(id, cgroup.reading);
}

}  // namespace procscope
