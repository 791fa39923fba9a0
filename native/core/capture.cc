#include "core/capture.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "core/pacer.h"

namespace procscope {

namespace {

// The buffer can exceed this by one sample.
constexpr std::size_t kBufferBytes = 2 << 20;
// Waking JavaScript costs several samples, so it waits, though less when a process has started or ended.
constexpr double kNotifyMs = 100;
constexpr double kUrgentNotifyMs = 25;
// Our own CPU clock is a system call, so it is read only this often.
constexpr double kOwnCostMs = 50;
// However long the interval, and whatever the budget, buffers of events are checked this often.
constexpr double kLongestUnwatchedMs = 100;

// Helpers that end because their command has, take a moment to. The waits double up to this, so they add up to 310 ms.
constexpr int kLongestStragglerWaitMs = 160;

double sampleLast(Source& source) {
  double timeMs = source.sample(true);
  for (int waitMs = 10; waitMs <= kLongestStragglerWaitMs && source.hasStragglers(); waitMs *= 2) {
    std::this_thread::sleep_for(std::chrono::milliseconds(waitMs));
    timeMs = source.sample(true);
  }
  return timeMs;
}

double wallClockMs() {
  return std::chrono::duration<double, std::milli>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string workingSources(const Capabilities& capabilities) {
  std::string names;
  for (const auto& [name, works] : capabilities.sources) {
    if (works) names += (names.empty() ? "" : ",") + name;
  }
  return names;
}

}  // namespace

Capture::Capture(std::shared_ptr<Machine> machine, Options options, std::function<void()> onRecords)
    : machine_(std::move(machine)),
      options_(std::move(options)),
      onRecords_(std::move(onRecords)),
      thread_([this] { run(); }) {}

Capture::~Capture() {
  stop();
  thread_.join();
}

void Capture::stop() {
  stopping_ = true;
  sleeper_->interrupt();
}

void Capture::take(RecordWriter& batch) {
  batch.clear();
  notified_ = false;
  const std::lock_guard<std::mutex> lock(mutex_);
  std::swap(batch, buffer_);
}

void Capture::run() {
  becomeSamplingThread();
  RecordWriter ending;
  try {
    sampleUntilEnd();
    ending.begin(Record::End);
  } catch (const Failure& failure) {
    ending.begin(Record::Failure).text(failure.code).text(failure.what());
  } catch (const std::exception& error) {
    ending.begin(Record::Failure).text("ERR_SAMPLING_FAILED").text(error.what());
  }
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    buffer_.append(ending);
  }
  notify();
}

void Capture::sampleUntilEnd() {
  const Stopwatch clock;
  const double startedAtMs = wallClockMs();
  Tracker tracker;
  const std::unique_ptr<Source> source = machine_->createSource(options_, tracker, clock);
  source->start();
  {
    const Capabilities used = source->capabilities();
    const std::lock_guard<std::mutex> lock(mutex_);
    buffer_.begin(Record::Start, {startedAtMs, used.clockStepMs, used.lightIntervalMs, used.lightShare});
    buffer_.text(workingSources(used));
  }

  TickStats stats;
  stats.timeMs = clock.nowMs();
  const double startCpuMs = stats.ownCpuMs = threadCpuMs();
  double spentMs = startCpuMs;
  publish(tracker, stats, true);
  if (options_.snapshot) return;
  notify();

  Pacer pacer(options_.intervalMs, options_.cpuBudgetPercent, stats.timeMs, spentMs);
  double notifiedMs = stats.timeMs;
  double costAtMs = stats.timeMs;
  bool urgent = false;
  bool early = false;
  for (bool last = false; !last;) {
    const double nowMs = clock.nowMs();
    const double deadlineMs = early ? pacer.sameDeadline(spentMs) : pacer.nextDeadline(nowMs, spentMs);
    if (stats.timeMs > notifiedMs && deadlineMs - notifiedMs > (urgent ? kUrgentNotifyMs : kNotifyMs)) {
      notify();
      notifiedMs = stats.timeMs;
      urgent = false;
    }
    early = !source->ended() && !sleepUntil(deadlineMs, nowMs, clock, *source);

    last = stopping_ || source->ended();
    stats.timeMs = last ? sampleLast(*source) : source->sample(false);
    stats.partial = source->partial();
    stats.late = pacer.late();
    stats.throttled = pacer.throttled();
    if (last || stats.timeMs - costAtMs >= kOwnCostMs) {
      spentMs = std::max(threadCpuMs(), startCpuMs + source->busyMs()) + consumerCpuMs_;
      stats.ownCpuMs = spentMs + source->tracerCpuMs();
      costAtMs = stats.timeMs;
    }
    urgent |= tracker.treeChanged();
    publish(tracker, stats, last);
  }
}

// Returns false if it woke before then, as events would have been lost.
bool Capture::sleepUntil(double deadlineMs, double nowMs, const Stopwatch& clock, Source& source) {
  while (deadlineMs - nowMs > kLongestUnwatchedMs && source.buffersEvents() && !stopping_) {
    sleeper_->sleep(kLongestUnwatchedMs);
    if (source.eventsPileUp()) return false;
    nowMs = clock.nowMs();
  }
  sleeper_->sleep(deadlineMs - nowMs);
  return true;
}

void Capture::publish(Tracker& tracker, TickStats& stats, bool force) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (force || buffer_.bytes() < kBufferBytes) {
    tracker.flush(buffer_, stats);
  } else {
    ++stats.dropped;
    tracker.shed();
  }
}

void Capture::notify() {
  if (!notified_.exchange(true)) onRecords_();
}

}  // namespace procscope
