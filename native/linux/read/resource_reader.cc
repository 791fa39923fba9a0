#include "linux/read/resource_reader.h"

#include <algorithm>
#include <utility>

namespace procscope {

namespace {

// The gap doubles while the count stands still. Before Linux 6.2, to count takes a microsecond for each.
constexpr double kSoonestCountMs = 1000;
constexpr double kLatestCountMs = 8000;
constexpr double kCountGapMsPerDescriptor = 0.2;
// Its cgroup is read once it has run for a second, and then this often. One that takes memory may not live that long.
constexpr double kPlaceGapMs = 30'000;
constexpr double kWorthPlacingBytes = 8e6;
// What it has open can explain time in the kernel. A walk has a directory open only part of the time.
constexpr double kLeastKernelShare = 0.05;
constexpr int kEarlyLooks = 12;
constexpr double kEarlyLookGapMs = 200;
constexpr double kLookGapMs = 1000;
// Affinity is mostly set at the start, as by taskset, so the gap doubles up to this.
constexpr double kLatestAffinityMs = 4000;

}  // namespace

void ResourceReader::read(Kernel& kernel, Tracker& tracker, CgroupWatch& cgroups, const Subject& subject,
                          double nowMs) {
  if (!std::exchange(started_, true)) {
    countedAtMs_ = lookedAtMs_ = nowMs;
    countGapMs_ = kSoonestCountMs;
    placedAtMs_ = nowMs + kSoonestCountMs - kPlaceGapMs;
    lookedKernelMs_ = subject.kernelMs;
  }
  if (nowMs - placedAtMs_ >= kPlaceGapMs || subject.rssBytes >= std::max(kWorthPlacingBytes, 4 * placedRssBytes_)) {
    placedRssBytes_ = std::fmax(subject.rssBytes, 0);
    if (nowMs - placedAtMs_ >= kPlaceGapMs) placedAtMs_ = nowMs;
    const double id = cgroups.find(subject.pid, nowMs);
    if (id >= 0) tracker.note(subject.tracked, &Resources::cgroupId, id);
  }
  if (nowMs >= affinityDueMs_) {
    affinityGapMs_ = std::min(2 * affinityGapMs_, kLatestAffinityMs);
    affinityDueMs_ = nowMs + affinityGapMs_;
    const double allowed = kernel.countAllowedProcessors(subject.pid);
    if (allowed > 0) tracker.note(subject.tracked, &Resources::affinity, allowed);
  }
  if (!kernel.features.descriptors) return;
  if (nowMs - countedAtMs_ >= countGapMs_) count(kernel, tracker, subject, nowMs);
  if (nowMs - lookedAtMs_ >= (looks_ < kEarlyLooks ? kEarlyLookGapMs : kLookGapMs)) {
    lookAtKinds(kernel, tracker, subject, nowMs);
  }
}

void ResourceReader::count(Kernel& kernel, Tracker& tracker, const Subject& subject, double nowMs) {
  const double before = std::exchange(descriptors_, kernel.countDescriptors(subject.pid));
  countedAtMs_ = nowMs;
  countGapMs_ = isSame(before, descriptors_) ? std::min(2 * countGapMs_, kLatestCountMs) : kSoonestCountMs;
  countGapMs_ = std::fmax(countGapMs_, kCountGapMsPerDescriptor * descriptors_);
  tracker.note(subject.tracked, &Resources::descriptors, descriptors_);
  if (descriptors_ > before) {
    opened_ += descriptors_ - before;
    tracker.note(subject.tracked, &Resources::descriptorLimit, kernel.readDescriptorLimit(subject.pid));
  }
}

void ResourceReader::lookAtKinds(Kernel& kernel, Tracker& tracker, const Subject& subject, double nowMs) {
  const double spanMs = nowMs - std::exchange(lookedAtMs_, nowMs);
  if (subject.kernelMs - std::exchange(lookedKernelMs_, subject.kernelMs) < kLeastKernelShare * spanMs) return;
  const auto kinds = kernel.readDescriptorKinds(subject.pid);
  ++looks_;
  if (!kinds) return;
  directories_ = std::max(directories_, kinds->directories);
  tracker.note(subject.tracked, &Resources::sockets, kinds->sockets);
  tracker.note(subject.tracked, &Resources::directories, directories_);
}

}  // namespace procscope
