#include "windows/threads.h"

#include <algorithm>
#include <utility>

#include "core/erase_if.h"

namespace procscope {

namespace {

// A thread is read at each sample for this long after it was charged time, which one with 6% of a core always was.
constexpr double kHotMs = 250;

}  // namespace

State WindowsThreads::read(const ProcessRef& process, const ProcessEntry& entry, double takenAtMs) {
  State liveliest = State::Exited;
  sinceSnapshot_ = {};
  std::size_t listed = 0;
  double olderThreadsMs = 0;
  for (std::size_t i = 0; i < entry.threadCount(); ++i) {
    const double threadMs = entry.thread(i).cpu().totalMs;
    // Wine gives a thread that is starting or ending the time of its whole process.
    if (threadMs >= entry.cpu().totalMs && olderThreadsMs > 2 * kClockStepMs) continue;
    olderThreadsMs += threadMs;
    ++listed;
    read(process, entry.thread(i), takenAtMs);
    const State state = context_.features.threadStates ? entry.thread(i).state() : State::Unknown;
    if (state != State::Unknown) liveliest = std::min(liveliest, state);
  }
  for (auto thread = threads_.begin(); threads_.size() > listed && thread != threads_.end();) {
    const bool ended = thread->second.listedAtMs != takenAtMs;
    if (ended) end(thread->second);
    thread = ended ? threads_.erase(thread) : std::next(thread);
  }
  listedAtMs_ = takenAtMs;
  fromBirth_ = searchHelps_ = true;
  return liveliest == State::Exited ? State::Unknown : liveliest;
}

void WindowsThreads::read(const ProcessRef& process, const ThreadEntry& entry, double takenAtMs) {
  const WindowsFeatures& features = context_.features;
  Tracker& tracker = context_.tracker;
  Thread& thread = threads_[entry.tid()];
  const CpuTime listed = entry.cpu();
  const bool isNew = !thread.tracked || thread.createTime != entry.createTime();
  if (isNew) {
    if (thread.tracked) end(thread);
    thread = {};
    thread.tid = entry.tid();
    thread.createTime = entry.createTime();
    thread.tracked = tracker.startThread(process, entry.tid(), fromBirth_);
    thread.foundAtMs = takenAtMs;
    thread.lookedAtMs = listedAtMs_;
    if (!fromBirth_) thread.reading.cpu = listed;
  }
  thread.listedAtMs = takenAtMs;

  const bool ran = listed.totalMs != thread.listedCpuMs || entry.contextSwitches() != thread.listedSwitches;
  thread.listedCpuMs = listed.totalMs;
  thread.listedSwitches = entry.contextSwitches();
  // A name costs three calls, and is mostly set early. So it is read again each time that the thread's age doubles.
  if (features.threadNames && ran && (isNew || takenAtMs - thread.namedAtMs >= thread.namedAtMs - thread.foundAtMs)) {
    if (const auto name = context_.system.threadName(entry.tid())) tracker.name(thread.tracked, *name);
    thread.namedAtMs = takenAtMs;
  }

  ThreadReading& reading = thread.reading;
  if (features.threadStates) {
    reading.state = entry.state();
    reading.runs = reading.contextSwitches = thread.contextSwitches.update(entry.contextSwitches());
    tracker.wait(thread.tracked, entry.waitReason());
  }
  if (listed.totalMs > reading.cpu.totalMs || (isNew && reading.state == State::Running)) heat(thread);
  // A snapshot can be older than what the handle has said.
  sinceSnapshot_ += reading.cpu.beyond(listed);
  reading.cpu += listed.beyond(reading.cpu);
  tracker.update(thread.tracked, reading, thread.lookedAtMs);
  thread.lookedAtMs = std::max(thread.lookedAtMs, takenAtMs);
}

bool WindowsThreads::poll() {
  for (Thread* const thread : hot_) {
    poll(*thread);
    thread->hot = !thread->refused && context_.nowMs - thread->chargedAtMs < kHotMs;
  }
  eraseIf(hot_, [](const Thread* thread) { return !thread->hot; });
  return !hot_.empty();
}

void WindowsThreads::explain(double usedMs) {
  const auto explained = [&] { return usedMs - sinceSnapshot_.totalMs < kClockStepMs / 2; };
  if (!context_.features.threadTimes || !searchHelps_) return;
  for (auto thread = threads_.begin(); thread != threads_.end() && !explained(); ++thread) {
    if (!thread->second.hot) poll(thread->second);
  }
  // Otherwise it went to a thread that only the next snapshot can find.
  searchHelps_ = explained();
}

void WindowsThreads::poll(Thread& thread) {
  if (thread.refused) return;
  if (!thread.handle) thread.handle = context_.system.openThread(thread.tid);
  const auto times = thread.handle ? thread.handle->times() : std::nullopt;
  // Its id may have gone to another thread before it was opened.
  if (!times || times->createTime != thread.createTime) {
    thread.handle.reset();
    thread.refused = true;
    return;
  }
  const CpuTime growth = times->cpu.beyond(thread.reading.cpu);
  if (growth.totalMs > 0) {
    thread.reading.cpu += growth;
    sinceSnapshot_ += growth;
    context_.tracker.update(thread.tracked, thread.reading, thread.lookedAtMs);
    heat(thread);
  }
  thread.lookedAtMs = std::max(thread.lookedAtMs, context_.nowMs);
}

void WindowsThreads::heat(Thread& thread) {
  thread.chargedAtMs = context_.nowMs;
  if (context_.features.threadTimes && !thread.refused && !std::exchange(thread.hot, true)) hot_.push_back(&thread);
}

void WindowsThreads::end(Thread& thread) {
  // Its final time is in its process's total already.
  const CpuTime ofOthers = sinceSnapshot_;
  if (thread.handle) poll(thread);
  sinceSnapshot_ = ofOthers;
  if (thread.hot) hot_.erase(std::find(hot_.begin(), hot_.end(), &thread));
  context_.tracker.exit(thread.tracked);
}

void WindowsThreads::clear() {
  hot_.clear();
  threads_.clear();
}

}  // namespace procscope
