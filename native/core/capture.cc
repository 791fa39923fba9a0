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
constexpr double kPatientNotifyMs = 1000;
// However patient it is, a batch of this size is passed on.
constexpr std::size_t kAmpleBatchBytes = 128 << 10;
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
      clock_(monotonicMs() - (options_.newborn ? std::fmax(options_.newborn->ageMs, 0) : 0)),
      thread_([this] { run(); }) {}

Capture::~Capture() {
  stop();
  thread_.join();
}

void Capture::stop() {
  stopping_ = true;
  sleeper_->interrupt();
}

double Capture::addRoot(Pid pid, const std::vector<int>& streams) {
  std::unique_ptr<HeldProcess> held = machine_->hold(pid, streams);
  {
    const std::lock_guard<std::mutex> lock(requestsMutex_);
    requests_.roots.emplace_back(++lastRequest_, std::move(held));
    hasRequests_ = true;
  }
  sleeper_->interrupt();
  return lastRequest_;
}

double Capture::sampleNow() {
  {
    const std::lock_guard<std::mutex> lock(requestsMutex_);
    requests_.sample = ++lastRequest_;
    hasRequests_ = true;
  }
  sleeper_->interrupt();
  return lastRequest_;
}

Capture::Requests Capture::takeRequests() {
  if (!hasRequests_) return {};
  const std::lock_guard<std::mutex> lock(requestsMutex_);
  hasRequests_ = false;
  return std::exchange(requests_, {});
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
  started_->interrupt();
  notify();
}

void Capture::sampleUntilEnd() {
  const double startedAtMs = wallClockMs() - clock_.nowMs();
  Tracker tracker;
  const std::unique_ptr<Source> source = machine_->createSource(options_, tracker, clock_);
  source->start();
  {
    const Capabilities used = source->capabilities();
    const std::lock_guard<std::mutex> lock(mutex_);
    buffer_.begin(Record::Start, {startedAtMs, used.clockStepMs, used.lightIntervalMs, used.lightShare});
    buffer_.text(workingSources(used));
  }

  TickStats stats;
  stats.timeMs = clock_.nowMs();
  const double startCpuMs = stats.ownCpuMs = threadCpuMs();
  double spentMs = startCpuMs;
  publish(tracker, stats, true);
  if (options_.snapshot) return;
  started_->interrupt();
  notify();

  Pacer pacer(options_.intervalMs, options_.cpuBudgetPercent, stats.timeMs, spentMs);
  double notifiedMs = stats.timeMs;
  double costAtMs = stats.timeMs;
  double readMs = stats.timeMs;
  double youngestRootMs = options_.newborn ? 0 : -INFINITY;
  bool urgent = false;
  Occasion occasion = Occasion::Deadline;
  for (bool last = false; !last;) {
    const double nowMs = clock_.nowMs();
    const double deadlineMs = occasion == Occasion::Deadline ? pacer.nextDeadline(nowMs, spentMs)
                              : occasion == Occasion::Glance ? pacer.charge(nowMs, spentMs)
                                                             : pacer.sameDeadline(spentMs);
    const double waitMs = urgent ? kUrgentNotifyMs : options_.patient ? kPatientNotifyMs : kNotifyMs;
    if (stats.timeMs > notifiedMs && deadlineMs - notifiedMs > waitMs) {
      notify();
      notifiedMs = stats.timeMs;
      urgent = false;
    }
    if (!source->ended()) occasion = sleepUntil(deadlineMs, pacer.nextGlance(youngestRootMs, readMs), nowMs, *source);

    // A request that was made before the stop is still served.
    last = stopping_;
    const Requests requests = takeRequests();
    for (const auto& [request, held] : requests.roots) {
      tracker.identifyRoot(request, held ? source->addRoot(*held) : nullptr);
      youngestRootMs = clock_.nowMs();
    }
    const bool asked = requests.sample > 0;
    if (asked) source->hurry();
    if (asked && occasion == Occasion::Glance) occasion = Occasion::Early;
    last |= source->ended();
    readMs = last ? sampleLast(*source) : source->sample(false);
    if (last || occasion != Occasion::Deadline || readMs - costAtMs >= kOwnCostMs) {
      spentMs = std::max(threadCpuMs(), startCpuMs + source->busyMs()) + consumerCpuMs_;
      stats.ownCpuMs = spentMs + source->tracerCpuMs();
      costAtMs = readMs;
    }
    if (occasion == Occasion::Glance && !last) continue;

    stats.timeMs = readMs;
    stats.partial = source->partial();
    stats.late = pacer.late();
    stats.throttled = pacer.throttled();
    urgent |= tracker.treeChanged() && !options_.patient;
    urgent |= publish(tracker, stats, last || asked, requests.sample) >= kAmpleBatchBytes;
    if (asked && !last) notify();
  }
}

Capture::Occasion Capture::sleepUntil(double deadlineMs, double glanceMs, double nowMs, Source& source) {
  const double untilMs = std::min(deadlineMs, glanceMs);
  while (nowMs < untilMs && !stopping_ && !hasRequests_) {
    const bool checksEvents = untilMs - nowMs > kLongestUnwatchedMs && source.buffersEvents();
    sleeper_->sleep(checksEvents ? kLongestUnwatchedMs : untilMs - nowMs);
    if (checksEvents && source.eventsPileUp()) return Occasion::Early;
    nowMs = clock_.nowMs();
  }
  return nowMs >= deadlineMs ? Occasion::Deadline : Occasion::Glance;
}

std::size_t Capture::publish(Tracker& tracker, TickStats& stats, bool force, double answered) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (force || buffer_.bytes() < kBufferBytes) {
    tracker.flush(buffer_, stats);
    if (answered > 0) buffer_.begin(Record::Answer, {answered});
  } else {
    ++stats.dropped;
    tracker.shed();
  }
  return buffer_.bytes();
}

void Capture::notify() {
  if (!notified_.exchange(true)) onRecords_();
}

}  // namespace procscope
