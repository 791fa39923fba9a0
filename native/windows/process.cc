#include "windows/process.h"

#include <algorithm>
#include <utility>

namespace procscope {

namespace {

constexpr double kIdleMs = 1000;
constexpr double kIdlePollMs = 100;
constexpr double kResourcesGapMs = 1000;
// Of its time between two snapshots. Handles always miss the little that it uses while the second is being taken.
constexpr double kMostUnpolled = 0.25;

}  // namespace

WindowsProcess::WindowsProcess(WindowsContext& context, Birth birth, std::uint64_t created,
                               std::unique_ptr<ProcessHandle> handle, double sinceMs)
    : pid(birth.pid),
      ppid(birth.ppid),
      createTime(created),
      foundAtMs(context.nowMs),
      context_(context),
      fromBirth_(birth.inCapture),
      handle_(std::move(handle)),
      threads_(context, fromBirth_, sinceMs),
      listed_{{}, 0, sinceMs},
      lookedAtMs_(sinceMs),
      chargedAtMs_(context.nowMs),
      nameless_(birth.program.name.empty() || (handle_ && context.features.commandLines && !birth.program.argv)) {
  birth.start = static_cast<double>(created);
  tracked = announced = context.tracker.spawn(std::move(birth));
}

void WindowsProcess::identify(const ProcessEntry& entry, WindowsProcess* itsParent,
                              std::unique_ptr<ProcessHandle> handle) {
  createTime = entry.createTime();
  ppid = entry.ppid();
  parent = itsParent;
  handle_ = std::move(handle);
  context_.tracker.correctParent(tracked, ppid, parent != nullptr ? parent->tracked : nullptr);
}

void WindowsProcess::name(std::string name) {
  nameless_ = name.empty();
  const bool readable = !nameless_ && handle_ && context_.features.commandLines;
  context_.tracker.exec(tracked, {std::move(name), readable ? handle_->commandLine() : std::nullopt}, context_.nowMs);
}

void WindowsProcess::charge(const CpuTime& cpu) {
  // A snapshot can be older than what the handle has said.
  if (cpu.totalMs <= charged_.totalMs) return;
  charged_ += cpu.beyond(charged_);
  chargedAtMs_ = context_.nowMs;
}

void WindowsProcess::report(double sinceMs) {
  reading_.cpu = charged_ + CpuTime{account_.estimatedMs, 0, 0};
  reading_.estimatedMs = account_.estimatedMs;
  context_.tracker.update(tracked, reading_, sinceMs);
}

void WindowsProcess::poll(bool force) {
  const double nowMs = context_.nowMs;
  if (nameless_ && handle_ && nowMs - foundAtMs < kIdleMs) name(handle_->name());
  if (!pollable()) return readTimes();
  if (!force && nowMs - chargedAtMs_ >= kIdleMs && nowMs - lookedAtMs_ < kIdlePollMs) return;
  // The times are final only if it had exited before they were read.
  hasExited() ? finish() : readTimes();
}

void WindowsProcess::readTimes() {
  // The total comes first, so that all of it is in the threads' readings.
  const auto times = pollable() ? handle_->times() : std::nullopt;
  const bool hasHotThreads = threads_.poll();
  if (times) {
    threads_.explain(times->cpu.totalMs - listed_.cpu.totalMs);
    charge(times->cpu);
  } else if (hasHotThreads) {
    charge(listed_.cpu + threads_.sinceSnapshot());
  } else {
    return;
  }
  report(lookedAtMs_);
  lookedAtMs_ = std::max(lookedAtMs_, context_.nowMs);
}

void WindowsProcess::read(const ProcessEntry& entry, double takenAtMs) {
  const WindowsFeatures& features = context_.features;
  reading_.state = threads_.read(tracked, entry, takenAtMs);
  reading_.threadCount = entry.threadCount();
  reading_.rssBytes = entry.workingSetBytes();
  if (peak_.isOfCapture(entry.peakWorkingSetBytes())) context_.tracker.peak(tracked, entry.peakWorkingSetBytes());
  reading_.privateBytes = entry.privateBytes();
  if (features.io) reading_.io = entry.io();
  if (features.faults) {
    reading_.pageFaults = pageFaults_.update(entry.pageFaults());
    reading_.majorPageFaults = hardFaults_.update(entry.hardFaults());
  }
  if (takenAtMs >= nextResourcesMs_) {
    nextResourcesMs_ = takenAtMs + kResourcesGapMs;
    if (features.descriptors) context_.tracker.note(tracked, &Resources::descriptors, entry.handleCount());
    const double ownBytes = entry.privateWorkingSetBytes();
    if (ownBytes > 0) context_.tracker.noteShared(tracked, std::max(0.0, reading_.rssBytes - ownBytes));
  }

  const Listed now{entry.cpu(), features.cycles ? entry.cycles() : 0, takenAtMs};
  const bool wasPolled = charged_.totalMs > listed_.cpu.totalMs;
  lags_ = !pollable() && now.cpu.beyond(charged_).totalMs > kMostUnpolled * now.cpu.beyond(listed_.cpu).totalMs;
  noteCycles(now);
  charge(now.cpu);
  report(wasPolled && !lags_ ? lookedAtMs_ : listed_.atMs);
  lookedAtMs_ = std::max(lookedAtMs_, takenAtMs);
  listed_ = now;
  wasListed_ = true;
}

// Cycles show a burst that is too short to be charged a tick.
void WindowsProcess::noteCycles(const Listed& now) {
  cycledSinceMs_.reset();
  if (now.cycles > listed_.cycles) ++reading_.runs;
  if (!context_.features.cycleTimes || now.cycles < listed_.cycles || !(wasListed_ || fromBirth_)) return;
  account_.cycleMs += static_cast<double>(now.cycles - listed_.cycles) / context_.features.cyclesPerMs;
  account_.chargedMs += now.cpu.beyond(listed_.cpu).totalMs;
  if (now.cycles > listed_.cycles) cycledSinceMs_ = listed_.atMs;
}

void WindowsProcess::estimate(const UnchargedBursts& bursts) {
  const auto sinceMs = std::exchange(cycledSinceMs_, std::nullopt);
  const double dueMs = sinceMs ? bursts.dueMs(account_) : 0;
  if (!sinceMs || dueMs <= 0) return;
  // The first one makes up for all the time that it took to rule out chance.
  const bool isFirst = account_.estimatedMs == 0;
  account_.estimatedMs += dueMs;
  report(isFirst ? std::min(foundAtMs, *sinceMs) : *sinceMs);
}

void WindowsProcess::finish() {
  const auto code = handle_ ? handle_->exitCode() : std::nullopt;
  readTimes();
  if (fromBirth_ && handle_ && context_.features.handleMemory) {
    context_.tracker.peak(tracked, handle_->peakWorkingSetBytes().value_or(0));
  }
  if (isHeld && !pollable()) context_.tracker.gap("last-moments");
  context_.tracker.exit(std::exchange(tracked, nullptr), context_.nowMs, {code ? *code : kUnknown, kUnknown});
  threads_.clear();
  finishedAtMs = context_.nowMs;
}

}  // namespace procscope
