#include "macos/threads.h"

#include <algorithm>

#include "macos/system.h"

namespace procscope {

namespace {

constexpr double kRecentMs = 1000;
constexpr double kNegligibleMs = 1;
// Reading all the threads of a process is spaced out by their number.
constexpr double kSearchGapMsPerThread = 0.5;

}  // namespace

bool MacThreads::read(double usedMs, std::size_t count, double nowMs, bool thorough) {
  // Threads are read after their process, so their sum can be a little ahead of it.
  explainedMs_ = std::min(explainedMs_, usedMs);
  bool isExplained = !thorough && count == threads_.size();
  for (auto& [tid, thread] : threads_) {
    if (!thorough && nowMs - thread.ranAtMs < kRecentMs) isExplained &= readOne(tid, thread, nowMs);
  }
  if (!isExplained || explainedMs_ + kNegligibleMs < usedMs) {
    if (!thorough && nowMs - searchedAtMs_ < kSearchGapMsPerThread * static_cast<double>(threads_.size())) return false;
    search(count, nowMs);
    explainedMs_ = usedMs;  // what is left was used by threads that have ended
  }
  explainedAtMs_ = nowMs;
  return true;
}

// Returns whether it is still there.
bool MacThreads::readOne(std::uint64_t tid, Thread& thread, double nowMs) {
  std::optional<ThreadSighting> seen = readThread(pid_, tid);
  if (!seen) return false;
  const double moreMs = seen->reading.cpu.totalMs - std::exchange(thread.cpu, seen->reading.cpu).totalMs;
  seen->reading.cpu = thread.cpu.beyond(thread.inherited);
  explainedMs_ += moreMs;
  if (seen->reading.state == State::Running || (moreMs > 0 && (thread.tracked || fromBirth_))) thread.ranAtMs = nowMs;
  if (!thread.tracked) thread.tracked = tracker_.startThread(process_, tid, fromBirth_);
  tracker_.name(thread.tracked, seen->name);
  tracker_.update(thread.tracked, seen->reading, std::max(explainedAtMs_, std::exchange(thread.readAtMs, nowMs)));
  return true;
}

// An exec replaces all threads with a new one, which starts with the time of the one that called it.
CpuTime MacThreads::findInherited(std::uint64_t tid) const {
  CpuTime inherited;
  if (threads_.empty()) return inherited;
  const double usedMs = readThread(pid_, tid).value_or(ThreadSighting()).reading.cpu.totalMs;
  for (const auto& [oldTid, old] : threads_) {
    if (old.cpu.totalMs <= usedMs && old.cpu.totalMs > inherited.totalMs) inherited = old.cpu;
  }
  return inherited;
}

// A thread id is never used again.
void MacThreads::search(std::size_t count, double nowMs) {
  const std::vector<std::uint64_t> tids = listThreads(pid_, count);
  if (tids.empty()) return;
  searchedAtMs_ = nowMs;
  if (std::none_of(tids.begin(), tids.end(), [this](std::uint64_t tid) { return threads_.count(tid) != 0; })) {
    const std::uint64_t first = *std::min_element(tids.begin(), tids.end());
    const CpuTime inherited = findInherited(first);
    threads_[first].inherited = inherited;
  }
  for (const std::uint64_t tid : tids) threads_.try_emplace(tid);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const bool isThere = readOne(entry->first, entry->second, nowMs);
    if (!isThere && entry->second.tracked) tracker_.exit(entry->second.tracked);
    entry = isThere ? std::next(entry) : threads_.erase(entry);
  }
  fromBirth_ = true;
}

}  // namespace procscope
