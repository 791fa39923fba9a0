#include "linux/schedule/schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/erase_if.h"

namespace procscope {

namespace {

constexpr double kIdleMs = 1000;
constexpr double kHeavyMs = 200;
// A timer misses bursts that fall between kernel ticks, so even its process is swept.
constexpr double kSweepWithTimerMs = 800;
constexpr double kSweepMs = 250;
// Processes are spread over this many moments of a period.
constexpr unsigned kGroups = 8;
// The files of a busy process are read this often; more often while it is young, as it may not live long.
constexpr double kBusyDetailsMs = 100;
constexpr double kYoungMs = 1000;
// And while its memory grows, as it may be near its peak.
constexpr double kGrowingDetailsMs = 8;
// One that uses less CPU time than this between two readings is read once a second.
constexpr double kBusyCpuMs = 2;
constexpr double kQuietDetailsMs = 900;
constexpr double kThoroughMs = 5000;
// The kernel can take pages from a process that does not run. The more it holds, the sooner its RSS is read again:
// after 2 s for 32 MB or more, and after a minute for 1 MB or less. All of them share 50 readings a second.
constexpr double kRssByteMs = 64e6 * 1000;
constexpr double kSoonestRssMs = 2000;
constexpr double kLatestRssMs = 60'000;
constexpr double kRssGapMsPerProcess = 20;

}  // namespace

void Schedule::add(ProcessId id, bool fromBirth, double nowMs) {
  Entry& entry = entries_.add(id);
  entry.id = id;
  entry.fromBirth = fromBirth;
  entry.foundAtMs = entry.polled.atMs = entry.thorough.atMs = nowMs;
  entry.phase = static_cast<double>(slotOf(id) % kGroups) / kGroups;
  if (fromBirth) entry.heavyUntilMs = nowMs + kYoungMs;
  wake(entry, nowMs);
  entry.woke = false;
}

void Schedule::wake(Entry& entry, double nowMs) {
  if (std::exchange(entry.hot, true)) return;
  entry.woke = true;
  entry.ranAtMs = nowMs;
  if (!std::exchange(entry.listedHot, true)) hot_.push_back(entry.id);
}

void Schedule::takeDue(double nowMs, bool last, bool all, std::vector<ProcessId>& due) {
  due.clear();
  if (last) entries_.forEach([&](Entry& entry) { wake(entry, nowMs); });
  eraseIf(hot_, [&](ProcessId id) {
    if (entries_.find(id) == nullptr) return true;
    Entry& entry = entries_.at(id);
    entry.listedHot = entry.hot;
    if (!entry.hot) return true;
    // The light ones take turns, as a rate would be jagged if all were missing from the same ticks.
    const double turn = std::floor(nowMs / kLightIntervalMs + entry.phase);
    const bool itsTurn = std::exchange(entry.turn, turn) != turn;
    if (last || all || itsTurn || entry.woke || entry.pinned || nowMs < entry.heavyUntilMs) due.push_back(id);
    return false;
  });
  for (; !sweeps_.empty() && sweeps_.begin()->first <= nowMs; sweeps_.erase(sweeps_.begin())) {
    const auto& [atMs, ids] = *sweeps_.begin();
    for (const ProcessId id : ids) {
      const Entry* const entry = entries_.find(id);
      if (entry != nullptr && !entry->hot && entry->sweepAtMs == atMs) due.push_back(id);
    }
  }
  if (!all) return;
  entries_.forEach([&](const Entry& entry) {
    if (!entry.hot && entry.sweepAtMs > nowMs) due.push_back(entry.id);
  });
}

Schedule::Plan Schedule::plan(ProcessId id, const Activity& activity, double nowMs, bool last, bool fresh) {
  Entry& entry = entries_.at(id);
  const Entry::Mark before = std::exchange(entry.polled, {nowMs, activity.cpuMs, activity.progress});
  Plan plan;
  plan.ran = activity.progress != before.progress;
  if (last || rssIsDue(activity, nowMs)) plan.depth = Depth::Stat;
  if (!entry.hot && (!plan.ran || activity.exited)) {
    if (entry.sweepAtMs <= nowMs) sweepAt(entry, nowMs + entry.sweepEveryMs);
    return plan;
  }

  wake(entry, nowMs);
  const bool woke = std::exchange(entry.woke, false);
  if (plan.ran) entry.ranAtMs = nowMs;
  if (activity.cpuMs - before.cpuMs > kLightShare * (nowMs - before.atMs)) {
    entry.heavyUntilMs = std::max(entry.heavyUntilMs, nowMs + kHeavyMs);
  }
  const bool idle = nowMs - entry.ranAtMs >= kIdleMs;
  const bool thoroughIsDue = last || idle || nowMs - entry.thorough.atMs >= kThoroughMs;
  if (activity.exited) {
    plan.depth = std::min(plan.depth, Depth::Stat);
  } else if (thoroughIsDue && activity.progress != entry.thorough.progress) {
    plan.depth = Depth::Thorough;
  } else if (((woke || fresh) && activity.progress != entry.details.progress) ||
             detailsAreDue(entry, activity, nowMs)) {
    plan.depth = Depth::Details;
  }
  plan.turnedIdle = activity.exited || (idle && !entry.pinned && !last);
  plan.hot = entry.hot = !plan.turnedIdle;
  return plan;
}

bool Schedule::detailsAreDue(const Entry& entry, const Activity& activity, double nowMs) {
  const double waitedMs = nowMs - entry.details.atMs;
  if (activity.progress == entry.details.progress) return activity.memoryIsDue;
  if (entry.memoryGrew && waitedMs >= kGrowingDetailsMs) return true;
  const double ageMs = nowMs - entry.foundAtMs;
  if (entry.fromBirth && ageMs < kYoungMs) return waitedMs >= std::min(ageMs / 8, kBusyDetailsMs);
  const bool busy = activity.cpuMs - entry.details.cpuMs >= kBusyCpuMs || !activity.sleeping;
  return waitedMs >= (busy || entry.pinned ? kBusyDetailsMs : kQuietDetailsMs);
}

bool Schedule::rssIsDue(const Activity& activity, double nowMs) const {
  const double bySizeMs = std::clamp(kRssByteMs / std::max(activity.rssBytes, 1.0), kSoonestRssMs, kLatestRssMs);
  return nowMs - activity.statAtMs >= std::max(bySizeMs, kRssGapMsPerProcess * static_cast<double>(entries_.size()));
}

void Schedule::sweepLater(ProcessId id, bool hasTimer, double nowMs) {
  Entry& entry = entries_.at(id);
  entry.sweepEveryMs = hasTimer ? kSweepWithTimerMs : kSweepMs;
  // A large tree turns idle all at once, and would be swept all at once ever after.
  sweepAt(entry, nowMs + (1 - entry.phase) * entry.sweepEveryMs);
}

void Schedule::sweepAt(Entry& entry, double atMs) { sweeps_[entry.sweepAtMs = atMs].push_back(entry.id); }

void Schedule::noteDetails(ProcessId id, Depth depth, const Activity& activity, double nowMs) {
  Entry& entry = entries_.at(id);
  // What a process did before the capture calls for no second reading.
  const bool isBaseline = !entry.fromBirth && entry.details.progress == 0;
  entry.memoryGrew = 0.995 * activity.rssBytes > std::exchange(entry.detailsRssBytes, activity.rssBytes);
  entry.polled = entry.details = {nowMs, activity.cpuMs, activity.progress};
  if (depth == Depth::Thorough || isBaseline) entry.thorough = entry.details;
}

}  // namespace procscope
