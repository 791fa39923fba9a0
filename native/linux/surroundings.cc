#include "linux/surroundings.h"

#include <algorithm>
#include <map>

namespace procscope {

namespace {

constexpr std::size_t kMostPlacedAtStart = 4;
constexpr double kLoadGapMs = 1000;
// Each frame of top needs a reading, and the first can be only 100 ms long.
constexpr double kMachineLoadGapMs = 90;
constexpr double kZombiesGapMs = 1000;
// Fewer are on their way to being reaped, in any busy tree.
constexpr std::size_t kFewestZombies = 10;

}  // namespace

void Surroundings::start() {
  std::vector<ProcessId> ids = tree_.ids();
  ids.resize(std::min(ids.size(), kMostPlacedAtStart));
  for (const ProcessId id : ids) {
    const ProcessReader& reader = reconciler_.reader(id);
    if (reader.tracked()) tracker_.note(reader.tracked(), &Resources::cgroupId, cgroups_.find(reader.pid(), 0));
  }
}

void Surroundings::readMachineLoad(double nowMs, bool fresh) {
  if (!wholeMachine_ || !kernel_.features.load || (!fresh && nowMs - loadAtMs_ < kMachineLoadGapMs)) return;
  loadAtMs_ = nowMs;
  if (const double unusedMs = kernel_.readUnusedMs(); unusedMs > 0) tracker_.load(nowMs, unusedMs);
}

void Surroundings::read(double nowMs, bool last) {
  const bool runs = !ran_.empty();
  for (const ProcessId id : ran_) {
    if (tree_.find(id) != nullptr) reconciler_.reader(id).reportResources(cgroups_, nowMs);
  }
  ran_.clear();
  if (tracker_.treeChanged()) cgroups_.noteExit();
  cgroups_.read(nowMs, runs, last);
  if (!wholeMachine_ && kernel_.features.load && (last || (runs && nowMs - loadAtMs_ >= kLoadGapMs))) {
    loadAtMs_ = nowMs;
    if (const double idleMs = kernel_.readIdleMs(); idleMs > 0) tracker_.load(nowMs, idleMs);
  }
  if (nowMs - zombiesAtMs_ >= kZombiesGapMs) {
    zombiesAtMs_ = nowMs;
    if (!zombieParents_.empty() || tree_.size() >= reconciler_.aliveCount() + kFewestZombies) countZombies();
  }
}

void Surroundings::countZombies() {
  std::map<ProcessId, double> counts;
  for (const ProcessId parent : std::exchange(zombieParents_, {})) counts[parent] = 0;
  for (const ProcessId id : tree_.ids()) {
    const Tree::Process& process = tree_.at(id);
    if (process.exited && process.parent) ++counts[*process.parent];
  }
  for (const auto& [parent, count] : counts) {
    if (tree_.find(parent) == nullptr || !reconciler_.reader(parent).tracked()) continue;
    tracker_.note(reconciler_.reader(parent).tracked(), &Resources::zombies, count);
    if (count > 0) zombieParents_.push_back(parent);
  }
}

}  // namespace procscope
