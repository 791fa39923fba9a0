#include "linux/own_children.h"

#include <algorithm>

namespace procscope {

namespace {

constexpr double kLongestZombieMs = 1000;
constexpr int kMostRounds = 4;
// What a process has reaped is read at least this often while it is busy. Without timers, its waking is seen later too.
constexpr double kStatAgeMs = 100;
constexpr double kSweepMs = 250;

}  // namespace

void OwnChildren::settle(double nowMs, bool last) {
  removed_.clear();
  if (!areFollowed()) return;
  const CpuTime before = reaped_;
  reaped_ = kernel_.readOwnReaped();
  if (reaped_.totalMs == before.totalMs && !reconciler_.anyOwnChildHasEnded()) return;

  std::optional<CpuTime> after = findReaped(nowMs);
  if (reconciler_.takeHostReapedAnother()) after.reset();
  std::vector<Reaped> gone;
  std::vector<ProcessId> forsaken;
  for (const auto& [id, child] : reconciler_.ownChildren()) {
    if (!child.exitMs) continue;
    if (child.isGone) gone.push_back(describe(id, *child.exitMs, nowMs));
    if (!child.isGone && (last || nowMs - *child.exitMs >= kLongestZombieMs)) forsaken.push_back(id);
  }
  for (const ProcessId id : forsaken) reconciler_.release(id, nowMs);
  if (!gone.empty()) remove(gone, after ? std::optional(after->beyond(before)) : std::nullopt, nowMs);
  reconciler_.reconcile(nowMs);
}

// Finds all that the host's account includes, and all that they had reaped. Gives nothing if it kept changing.
std::optional<CpuTime> OwnChildren::findReaped(double nowMs) {
  const auto mayHaveGone = [this](ProcessId id) {
    return !kernel_.features.cpuClock || !kernel_.readCpuClock(tree_.at(id).pid);
  };
  for (int round = 0; round < kMostRounds; ++round) {
    const std::size_t shortages = kernel_.shortages();
    for (const auto& [id, child] : reconciler_.ownChildren()) {
      if (!child.isGone && mayHaveGone(id)) reconciler_.request(id);
    }
    reconciler_.reconcile(nowMs);
    std::vector<Accounts::Balance> gone;
    for (const auto& [id, child] : reconciler_.ownChildren()) {
      if (child.isGone) gone.push_back({id, {}});
    }
    if (!gone.empty()) {
      for (const ProcessId id : accounts_.contributors(gone)) reconciler_.request(id);
      reconciler_.reconcile(nowMs);
    }
    const double beforeMs = std::exchange(reaped_, kernel_.readOwnReaped()).totalMs;
    if (reaped_.totalMs == beforeMs && kernel_.shortages() == shortages) return reaped_;
  }
  return std::nullopt;
}

OwnChildren::Reaped OwnChildren::describe(ProcessId id, double exitMs, double nowMs) {
  const Features& features = kernel_.features;
  const Tree::Process& process = tree_.at(id);
  const ProcessReader& reader = reconciler_.reader(id);
  Accounts::Ending ending = reconciler_.endingOf(process);
  ending.readMs = reader.cpuAtMs();
  const CpuTime known = ending.counted + accounts_.knownReaped(id);
  const bool hadChildren = reader.stat().hasReapedChildren() || known.totalMs > ending.counted.totalMs;

  // Without a clock, its own time is cut to ticks twice.
  const double staleMs = features.schedulerTickMs + (features.cpuClock ? 0 : 2 * features.tickMs);
  const double unreadMs = (process.exited ? 0 : std::max(0.0, nowMs - reader.cpuAtMs())) + staleMs;
  const double cores = features.processors;
  const double threads = reader.cpu().totalMs > 0 ? static_cast<double>(reader.stat().threadCount) : cores;
  const double lagMs = kStatAgeMs + (features.cpuTimers ? 0 : kSweepMs);
  const double mostMs = hadChildren ? (unreadMs + lagMs) * cores : unreadMs * std::clamp(threads, 1.0, cores);

  const double rate = std::min(1.0, (known.totalMs + 1) / std::max(1.0, exitMs - reader.foundMs()));
  const double likelyMs = ending.measured ? std::max(0.0, ending.likelyMs - ending.counted.totalMs) : rate * unreadMs;
  if (!ending.measured && !process.exited && !hadChildren) ending.mostMs = ending.likelyMs = known.totalMs + mostMs;
  return {id, ending, known, likelyMs + 0.1, std::max(mostMs, 2 * likelyMs)};
}

void OwnChildren::remove(std::vector<Reaped>& all, const std::optional<CpuTime>& gain, double nowMs) {
  CpuTime known;
  double ownMs = 0, likelyMs = 0, mostMs = 0;
  for (const Reaped& child : all) {
    known += child.known;
    ownMs += child.ending.counted.totalMs;
    likelyMs += child.likelyMs;
    mostMs += child.mostMs;
  }
  // If it is too much, the host has also reaped children that are not in the tree.
  const CpuTime more = gain.value_or(CpuTime()).beyond(known);
  const bool isTheirs = gain && gain->totalMs >= ownMs - kernel_.features.tickMs && more.totalMs <= mostMs;

  for (auto& [id, ending, itsKnown, itsLikelyMs, itsMostMs] : all) {
    const Tree::Process& process = tree_.at(id);
    const ProcessReader& reader = reconciler_.reader(id);
    removed_.push_back({process.pid, process.startTicks, reader.announced()});
    const double share = itsLikelyMs / likelyMs;
    ending.whole = itsKnown + CpuTime{share * more.totalMs, share * more.userMs, share * more.kernelMs};
    const bool isFinal = process.exited ? !reader.stat().hasReapedChildren() : ending.measured;
    if (!isTheirs && !isFinal) tracker_.gap("last-moments");
    reconciler_.release(id, nowMs, isTheirs ? std::optional(ending) : std::nullopt);
  }
}

ProcessRef OwnChildren::justRemoved(Pid pid, std::uint64_t startTicks) const {
  for (const Removed& child : removed_) {
    if (child.pid == pid && child.startTicks.value_or(startTicks) == startTicks) return child.tracked;
  }
  return nullptr;
}

}  // namespace procscope
