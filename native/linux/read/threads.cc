#include "linux/read/threads.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/erase_if.h"

namespace procscope {

namespace {

// Less than this is left for a later, more thorough reading.
constexpr std::uint64_t kNegligibleNs = 1'000'000;
// stat counts in steps of 10 ms, so it is not worth reading for much less.
constexpr std::uint64_t kWorthDetailsNs = 5'000'000;
constexpr double kRecentMs = 1000;
// Those of a thread that is still at work are read each time that it has run for a quarter more, and this often.
constexpr double kBusyDetailsMs = 50;
// Reading all the threads of a process is spaced out by their number, to about 1% of a core.
constexpr double kSearchGapMsPerThread = 0.5;

}  // namespace

void Threads::readDetails(const Owner& owner, Depth depth, const Span& span) {
  waitsHidden_ = owner.hidesWaits;
  const bool first = threads_.empty();
  if (first || count() != owner.threadCount) list(owner.fromBirth || !first, owner.threadCount, span.nowMs);
  if (!first) follow(owner.clockNs > 0 ? owner.clockNs : std::nullopt, depth, span);
}

// Finds new and ended threads. Those found count from birth, or else from now.
void Threads::list(bool fromBirth, std::uint64_t expectedCount, double nowMs) {
  const bool single = expectedCount == 1 && threads_.empty();
  const std::vector<Pid> listed = single ? std::vector<Pid>{pid_} : kernel_.listThreads(pid_);
  if (listed.empty()) return;
  if (threads_.empty()) threads_.reserve(listed.size());
  std::unordered_set<Pid> unknown(listed.begin(), listed.end());
  for (Thread& thread : threads_) {
    // A listing can skip a thread while another one exits, so only a failed read ends it.
    if (!thread.ended && unknown.erase(thread.tid) == 0) readFiles(thread, {thread.readAtMs, nowMs});
  }
  for (const Pid tid : listed) {
    if (unknown.count(tid) != 0) add(tid, fromBirth, nowMs);
  }
  eraseIf(threads_, [](const Thread& thread) { return thread.ended; });
}

void Threads::add(Pid tid, bool fromBirth, double nowMs) {
  Thread& thread = threads_.emplace_back();
  thread.tid = tid;
  thread.young = fromBirth;
  if (kernel_.features.schedstat) readRunTime(thread, {searchedAtMs_, nowMs}, false);
  if (!fromBirth) thread.ranAtMs = -kRecentMs;
  if (!thread.ended) readFiles(thread, {std::max(0.0, searchedAtMs_), nowMs});
}

void Threads::follow(std::optional<std::uint64_t> clockNs, Depth depth, const Span& span) {
  const bool exact = kernel_.features.schedstat;
  if (exact && clockNs) {
    if (!explain(*clockNs, depth, span)) {
      list(true, 0, span.nowMs);
      explainedNs_ = std::max(explainedNs_, *clockNs);  // what is left was used by threads that have ended
    }
  } else if (depth != Depth::Clock) {
    for (Thread& thread : threads_) {
      const Span own{thread.readAtMs, span.nowMs};
      exact ? readRunTime(thread, own, false) : readFiles(thread, own);
    }
    list(true, 0, span.nowMs);
  }

  if (exact && depth != Depth::Clock) {
    const bool thorough = depth == Depth::Thorough;
    for (Thread& thread : threads_) {
      const bool isDue = thorough ? thread.young || thread.runNs > thread.detailedNs : filesAreDue(thread, span.nowMs);
      if (thread.ended || !isDue) continue;
      readFiles(thread, span);
      thread.young &= !thorough;
    }
  }
  eraseIf(threads_, [](const Thread& thread) { return thread.ended; });
}

bool Threads::filesAreDue(const Thread& thread, double nowMs) {
  const std::uint64_t newNs = thread.runNs - thread.detailedNs;
  if (newNs == 0) return false;
  if (thread.young && newNs >= thread.detailedNs) return true;
  if (thread.reading.state == State::Sleeping && newNs < kWorthDetailsNs) return false;
  return thread.ranAtMs < nowMs || 4 * newNs >= thread.detailedNs || nowMs - thread.detailedAtMs >= kBusyDetailsMs;
}

// Returns false if every known thread was read and some of the clock is still unexplained.
bool Threads::explain(std::uint64_t clockNs, Depth depth, const Span& span) {
  // Threads are read after the clock, so their sum can be a little ahead of it.
  explainedNs_ = std::min(explainedNs_, clockNs);
  const bool thorough = depth == Depth::Thorough;
  const auto explained = [&] { return explainedNs_ + (thorough ? 0 : kNegligibleNs) >= clockNs; };
  const double nowMs = span.nowMs;
  const bool maySearch =
      thorough || nowMs - searchedAtMs_ >= kSearchGapMsPerThread * static_cast<double>(threads_.size());

  std::size_t ran = 0;
  for (std::size_t i = 0; i < threads_.size() && !explained(); ++i) {
    Thread& thread = threads_[i];
    const bool recent = nowMs - thread.ranAtMs < kRecentMs;
    if (!recent && !maySearch) continue;
    if (!recent) searchedAtMs_ = nowMs;
    readRunTime(thread, {std::min(span.sinceMs, thread.readAtMs), nowMs}, recent && depth == Depth::Clock);
    if (thread.ranAtMs == nowMs && ran++ != i) std::swap(threads_[ran - 1], thread);
  }
  if (explained() || !maySearch) return true;
  searchedAtMs_ = nowMs;
  return false;
}

void Threads::readRunTime(Thread& thread, const Span& span, bool keepOpen) {
  if (!keepOpen && span.nowMs - thread.ranAtMs >= kRecentMs) thread.schedstat.reset();
  const auto schedstat =
      kernel_.readSchedstat(pid_, thread.tid, keepOpen || thread.schedstat ? &thread.schedstat : nullptr);
  if (schedstat.failedWith(ReadError::Absent)) end(thread);
  if (!schedstat) return;
  if (schedstat->runNs < thread.runNs) return end(thread);  // its id has a new owner
  thread.readAtMs = span.nowMs;
  if (schedstat->runNs > thread.runNs) thread.ranAtMs = span.nowMs;
  explainedNs_ += schedstat->runNs - std::exchange(thread.runNs, schedstat->runNs);
  thread.reading.cpu.totalMs = static_cast<double>(schedstat->runNs) / 1e6;
  thread.reading.runQueueMs = static_cast<double>(schedstat->runQueueNs) / 1e6;
  thread.reading.contextSwitches = static_cast<double>(schedstat->timeslices);
  if (thread.tracked) tracker_.update(thread.tracked, thread.reading, span.sinceMs);
}

void Threads::readFiles(Thread& thread, const Span& span) {
  const Features& features = kernel_.features;
  const auto stat = kernel_.readStat(pid_, thread.tid);
  // A thread that cannot be read at first is left for the next listing.
  if (!stat && (stat.failedWith(ReadError::Absent) || !thread.tracked)) end(thread);
  if (!stat) return;
  if (thread.startTicks.value_or(stat->startTicks) != stat->startTicks) return end(thread);
  thread.startTicks = stat->startTicks;
  thread.detailedNs = thread.runNs;
  thread.detailedAtMs = span.nowMs;

  ThreadReading& reading = thread.reading;
  const CpuTime cpu = features.fromTicks(stat->userTicks, stat->kernelTicks);
  const bool ran = features.schedstat || !thread.tracked || cpu.totalMs > reading.cpu.totalMs;
  reading.cpu = {features.schedstat ? reading.cpu.totalMs : cpu.totalMs, cpu.userMs, cpu.kernelMs};
  reading.state = toState(stat->state);
  if (!features.schedstat) thread.readAtMs = span.nowMs;
  // One that has not left its core since has not slept.
  const bool switched = !features.schedstat || reading.state != State::Running ||
                        std::exchange(thread.detailedSwitches, reading.contextSwitches) != reading.contextSwitches;
  if (ran && switched && features.wakeups) {
    const Status status = kernel_.readStatus(pid_, thread.tid);
    reading.wakeups = status.voluntarySwitches;
    if (!features.schedstat) reading.contextSwitches = status.voluntarySwitches + status.involuntarySwitches;
  }
  if (ran && ownIo_) readIo(thread);

  if (!thread.tracked) thread.tracked = tracker_.startThread(process_, thread.tid, thread.young);
  const bool waiting = reading.state == State::Sleeping || reading.state == State::Blocked;
  if (!waiting) tracker_.wait(thread.tracked, "");
  if (waiting && ran && features.wchan && !waitsHidden_) {
    tracker_.wait(thread.tracked, kernel_.readWchan(pid_, thread.tid));
  }
  tracker_.name(thread.tracked, stat->name);
  tracker_.update(thread.tracked, reading, span.sinceMs);
}

IoCounts Threads::readOwnIo() {
  if (!ownIo_) {
    ownIo_.emplace();
    for (Thread& thread : threads_) readIo(thread);
  }
  return *ownIo_;
}

void Threads::readIo(Thread& thread) {
  const auto io = kernel_.readIo(pid_, thread.tid);
  if (!io) return;
  if (!thread.io) thread.io = std::make_unique<IoCounts>();
  ownIo_->addGrowth(std::exchange(*thread.io, *io), *io);
}

void Threads::end(Thread& thread) {
  thread.ended = true;
  if (thread.tracked) tracker_.exit(thread.tracked);
}

void Threads::closeFiles() {
  for (Thread& thread : threads_) thread.schedstat.reset();
}

}  // namespace procscope
