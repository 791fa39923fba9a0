#include "linux/schedule/schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/erase_if.h"

namespace procscope {

namespace {

constexpr double kIdleMs = 1000;
constexpr double kHeavyMs = 200;
// Processes are spread over this many moments of a period.
constexpr unsigned kGroups = 8;
// The files of a busy process are read this often; more often while it is young, as it may not live long.
constexpr double kBusyDetailsMs = 100;
constexpr double kYoungMs = 1000;
// And while its memory grows, as it may be near its peak.
constexpr double kGrowingDetailsMs = 8;
// One that uses less CPU time than this between two readings is read once a second.
constexpr double kBusyCpuMs = 2;
constexpr double kLightDetailsMs = 900;
constexpr double kThoroughMs = 5000;
// More than this many that use under this share of a core are a crowd. About as many of it stay awake, for a shift.
constexpr std::size_t kMostAwake = 8;
constexpr double kQuietShare = 0.02;
constexpr double kShiftMs = 4000;
// More than a quiet one uses between two polls.
constexpr double kWorkMs = 8;
// The files of a crowd are read less often, but for those that are new or have lately grown, as a leak does.
constexpr double kCrowdDetailsMs = 4000;
constexpr double kCrowdBusyCpuMs = 20;
constexpr double kCrowdThoroughMs = 30'000;
constexpr double kGrowingMs = 3000;
// It is polled in this many parts, or a rate would be jagged.
constexpr double kDozingGroups = 40;
// The kernel can take pages from a process that does not run. The more it holds, the sooner its RSS is read again:
// after 2 s for 32 MB or more, and after a minute for 1 MB or less. All of them share 50 readings a second.
constexpr double kRssByteMs = 64e6 * 1000;
constexpr double kSoonestRssMs = 2000;
constexpr double kLatestRssMs = 60'000;
constexpr double kRssGapMsPerProcess = 20;

double fraction(double value) { return value - std::floor(value); }

// From 0 to 1. Neighbours and every few in a row, which are often of one kind, are spread evenly by the golden ratio.
double scatter(ProcessId id) { return fraction(0.6180339887 * static_cast<double>(slotOf(id))); }

}  // namespace

void Schedule::add(ProcessId id, bool fromBirth, double nowMs) {
  Entry& entry = entries_.add(id);
  entry.id = id;
  entry.fromBirth = fromBirth;
  entry.foundAtMs = entry.polled.atMs = entry.thorough.atMs = entry.second.atMs = nowMs;
  entry.phase = static_cast<double>(slotOf(id) % kGroups) / kGroups;
  entry.growsUntilMs = nowMs + kGrowingMs;
  if (fromBirth) entry.heavyUntilMs = nowMs + kYoungMs;
  wake(entry, nowMs);
  entry.woke = false;
}

void Schedule::remove(ProcessId id) {
  setQuiet(entries_.at(id), false);
  entries_.remove(id);
}

void Schedule::wake(ProcessId id, double nowMs) {
  Entry& entry = entries_.at(id);
  entry.dozing ? sweepAt(entry, nowMs) : wake(entry, nowMs);
}

void Schedule::wake(Entry& entry, double nowMs) {
  if (std::exchange(entry.hot, true)) return;
  if (!std::exchange(entry.dozing, false)) {
    entry.woke = true;
    entry.ranAtMs = nowMs;
    entry.second = {nowMs, entry.polled.cpuMs, 0};
  }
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
      if (entry == nullptr || entry->hot || entry->sweepAtMs != atMs) continue;
      // One that dozes can be listed twice for one moment.
      entries_.at(id).sweepAtMs = 0;
      due.push_back(id);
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
  if (!entry.hot && !entry.dozing && (!plan.ran || activity.exited)) {
    if (entry.sweepAtMs <= nowMs) sweepAt(entry, nowMs + entry.sweepEveryMs);
    return plan;
  }

  wake(entry, nowMs);
  const bool woke = std::exchange(entry.woke, false);
  if (plan.ran) entry.ranAtMs = nowMs;
  judge(entry, before, nowMs);
  const bool idle = nowMs - entry.ranAtMs >= kIdleMs;
  const double thoroughMs = isInCrowd(entry) ? kCrowdThoroughMs : kThoroughMs;
  const bool thoroughIsDue = last || idle || nowMs - entry.thorough.atMs >= thoroughMs;
  if (activity.exited) {
    plan.depth = std::min(plan.depth, Depth::Stat);
  } else if (thoroughIsDue && activity.progress != entry.thorough.progress) {
    plan.depth = Depth::Thorough;
  } else if (((woke || fresh) && activity.progress != entry.details.progress) ||
             detailsAreDue(entry, activity, nowMs)) {
    plan.depth = Depth::Details;
  }
  plan.turnedIdle = activity.exited || (idle && !entry.pinned && !last);
  if (plan.turnedIdle) setQuiet(entry, false);
  plan.dozes = entry.dozing = isInCrowd(entry) && !staysAwake(entry, nowMs) && !last;
  plan.hot = entry.hot = !plan.turnedIdle && !plan.dozes;
  return plan;
}

// Says whether it is heavy, and whether it is quiet, after the poll that has just been noted.
void Schedule::judge(Entry& entry, const Entry::Mark& before, double nowMs) {
  const auto usedMoreThan = [&](double share, const Entry::Mark& since) {
    return entry.polled.cpuMs - since.cpuMs > share * (nowMs - since.atMs);
  };
  const bool works = entry.polled.cpuMs - before.cpuMs > kWorkMs;
  // The brief bursts of a crowd do not count.
  if (isInCrowd(entry) ? works : usedMoreThan(kLightShare, before)) {
    entry.heavyUntilMs = std::max(entry.heavyUntilMs, nowMs + kHeavyMs);
  }
  if (works || entry.polled.cpuMs - entry.second.cpuMs > kQuietShare * kIdleMs) {
    setQuiet(entry, false);
    entry.second = entry.polled;
  } else if (nowMs - entry.second.atMs >= kIdleMs) {
    setQuiet(entry, mayDoze_ && !entry.pinned);
    entry.second = entry.polled;
  }
}

void Schedule::setQuiet(Entry& entry, bool quiet) {
  if (std::exchange(entry.quiet, quiet) != quiet) quiet ? ++quietCount_ : --quietCount_;
}

bool Schedule::isInCrowd(const Entry& entry) const { return entry.quiet && quietCount_ > kMostAwake; }

bool Schedule::staysAwake(const Entry& entry, double nowMs) const {
  const double share = static_cast<double>(kMostAwake) / static_cast<double>(quietCount_);
  // The step does not follow the size of the crowd, whose every change would then bring a new shift.
  return fraction(scatter(entry.id) + 0.382 * std::floor(nowMs / kShiftMs)) < share;
}

bool Schedule::detailsAreDue(const Entry& entry, const Activity& activity, double nowMs) const {
  const double waitedMs = nowMs - entry.details.atMs;
  if (activity.progress == entry.details.progress) return activity.memoryIsDue;
  if (entry.memoryGrew && waitedMs >= kGrowingDetailsMs) return true;
  const double ageMs = nowMs - entry.foundAtMs;
  if (entry.fromBirth && ageMs < kYoungMs) return waitedMs >= std::min(ageMs / 8, kBusyDetailsMs);
  const double usedMs = activity.cpuMs - entry.details.cpuMs;
  if (isInCrowd(entry) && activity.sleeping) {
    return usedMs >= kCrowdBusyCpuMs || waitedMs >= (nowMs < entry.growsUntilMs ? kLightDetailsMs : kCrowdDetailsMs);
  }
  return waitedMs >= (usedMs >= kBusyCpuMs || !activity.sleeping || entry.pinned ? kBusyDetailsMs : kLightDetailsMs);
}

bool Schedule::rssIsDue(const Activity& activity, double nowMs) const {
  const double bySizeMs = std::clamp(kRssByteMs / std::max(activity.rssBytes, 1.0), kSoonestRssMs, kLatestRssMs);
  return nowMs - activity.statAtMs >= std::max(bySizeMs, kRssGapMsPerProcess * static_cast<double>(entries_.size()));
}

void Schedule::sweepLater(ProcessId id, bool hasTimer, double nowMs) {
  Entry& entry = entries_.at(id);
  entry.sweepEveryMs = hasTimer ? kSweepWithTimerMs : kSweepMs;
  if (entry.dozing) {
    const double phase = std::floor(scatter(id) * kDozingGroups) / kDozingGroups;
    return sweepAt(entry, (std::floor(nowMs / entry.sweepEveryMs - phase + 1e-9) + 1 + phase) * entry.sweepEveryMs);
  }
  // A large tree turns idle all at once, and would be swept all at once ever after.
  sweepAt(entry, nowMs + (1 - entry.phase) * entry.sweepEveryMs);
}

void Schedule::sweepAt(Entry& entry, double atMs) { sweeps_[entry.sweepAtMs = atMs].push_back(entry.id); }

void Schedule::noteDetails(ProcessId id, Depth depth, const Activity& activity, double nowMs) {
  Entry& entry = entries_.at(id);
  // What a process did before the capture calls for no second reading.
  const bool isBaseline = !entry.fromBirth && entry.details.progress == 0;
  entry.memoryGrew = 0.995 * activity.rssBytes > std::exchange(entry.detailsRssBytes, activity.rssBytes);
  const double handlesBefore = std::exchange(entry.detailsHandles, activity.handles);
  const bool grew = entry.details.progress != 0 && (entry.memoryGrew || activity.handles > handlesBefore);
  if (grew) entry.growsUntilMs = nowMs + kGrowingMs;
  entry.polled = entry.details = {nowMs, activity.cpuMs, activity.progress};
  if (isBaseline) entry.second = entry.details;
  if (depth == Depth::Thorough || isBaseline) entry.thorough = entry.details;
}

}  // namespace procscope
