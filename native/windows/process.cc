#include "windows/process.h"

#include <algorithm>

namespace procscope {

namespace {

constexpr double kIdleMs = 1000;
constexpr double kIdlePollMs = 100;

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
      lookedAtMs_(sinceMs),
      threadsReadAtMs_(sinceMs),
      ranAtMs_(context.nowMs),
      nameless_(birth.program.name.empty() || (handle_ && context.features.commandLines && !birth.program.argv)) {
  tracked = context.tracker.spawn(std::move(birth));
}

void WindowsProcess::name(std::string name) {
  nameless_ = name.empty();
  const bool readable = !nameless_ && handle_ && context_.features.commandLines;
  context_.tracker.exec(tracked, {std::move(name), readable ? handle_->commandLine() : std::nullopt}, context_.nowMs);
}

void WindowsProcess::report(const CpuTime& cpu, std::uint64_t cycles, double atMs) {
  // A snapshot can be older than what the handle has said.
  if (cpu.totalMs > reading_.cpu.totalMs || cycles > cycles_) {
    reading_.cpu += cpu.beyond(reading_.cpu);
    cycles_ = std::max(cycles_, cycles);
    ranAtMs_ = context_.nowMs;
    ++reading_.runs;
  }
  context_.tracker.update(tracked, reading_, lookedAtMs_);
  lookedAtMs_ = std::max(lookedAtMs_, atMs);
}

void WindowsProcess::poll(bool force) {
  const double nowMs = context_.nowMs;
  if (nameless_ && handle_ && nowMs - foundAtMs < kIdleMs) name(handle_->name());
  if (!pollable() || (!force && nowMs - ranAtMs_ >= kIdleMs && nowMs - lookedAtMs_ < kIdlePollMs)) return;
  // Cycles show a burst that is too short to be charged a tick. They are never turned into time.
  const std::uint64_t cycles = context_.features.cycles ? handle_->cycles().value_or(0) : 0;
  if (!force && cycles != 0 && cycles == cycles_) {
    lookedAtMs_ = nowMs;
    return;
  }
  // The times are final only if it had exited before they were read.
  if (hasExited()) return finish();
  if (const auto times = handle_->times()) report(times->cpu, cycles, nowMs);
}

void WindowsProcess::read(const ProcessEntry& entry, double takenAtMs) {
  const WindowsFeatures& features = context_.features;
  reading_.state = State::Unknown;
  for (std::size_t i = 0; i < entry.threadCount(); ++i) {
    readThread(entry.thread(i), takenAtMs);
    // The liveliest of its threads' states.
    const State state = features.threadStates ? entry.thread(i).state() : State::Unknown;
    if (reading_.state == State::Unknown || (state != State::Unknown && state < reading_.state)) reading_.state = state;
  }
  if (reading_.state == State::Exited) reading_.state = State::Unknown;
  for (auto thread = threads_.begin(); threads_.size() > entry.threadCount() && thread != threads_.end();) {
    const bool ended = thread->second.listedAtMs != takenAtMs;
    if (ended) context_.tracker.exit(thread->second.tracked);
    thread = ended ? threads_.erase(thread) : std::next(thread);
  }
  threadsKnown_ = true;
  threadsReadAtMs_ = takenAtMs;

  reading_.threadCount = entry.threadCount();
  reading_.rssBytes = entry.workingSetBytes();
  if (peak_.isOfCapture(entry.peakWorkingSetBytes())) context_.tracker.peak(tracked, entry.peakWorkingSetBytes());
  reading_.privateBytes = entry.privateBytes();
  if (features.io) reading_.io = entry.io();
  if (features.faults) {
    reading_.pageFaults = pageFaults_.update(entry.pageFaults());
    reading_.majorPageFaults = hardFaults_.update(entry.hardFaults());
  }
  report(entry.cpu(), features.cycles ? entry.cycles() : 0, takenAtMs);
}

void WindowsProcess::readThread(const ThreadEntry& entry, double takenAtMs) {
  const WindowsFeatures& features = context_.features;
  Tracker& tracker = context_.tracker;
  Thread& thread = threads_[entry.tid()];
  const bool isNew = !thread.tracked || thread.createTime != entry.createTime();
  if (isNew) {
    if (thread.tracked) tracker.exit(thread.tracked);
    thread = {};
    thread.tracked = tracker.startThread(tracked, entry.tid(), fromBirth_ || threadsKnown_);
    thread.createTime = entry.createTime();
    thread.foundAtMs = takenAtMs;
  }
  thread.listedAtMs = takenAtMs;

  ThreadReading reading;
  reading.cpu = entry.cpu();
  const bool ran = reading.cpu.totalMs != thread.cpuMs || entry.contextSwitches() != thread.switches;
  thread.cpuMs = reading.cpu.totalMs;
  thread.switches = entry.contextSwitches();
  // A name costs three calls, and is mostly set early. So it is read again each time that the thread's age doubles.
  if (features.threadNames && ran && (isNew || takenAtMs - thread.namedAtMs >= thread.namedAtMs - thread.foundAtMs)) {
    if (const auto name = context_.system.threadName(entry.tid())) tracker.name(thread.tracked, *name);
    thread.namedAtMs = takenAtMs;
  }
  if (features.threadStates) {
    reading.state = entry.state();
    reading.runs = reading.contextSwitches = thread.contextSwitches.update(entry.contextSwitches());
    tracker.wait(thread.tracked, entry.waitReason());
  }
  tracker.update(thread.tracked, reading, threadsReadAtMs_);
}

void WindowsProcess::finish() {
  const auto code = handle_ ? handle_->exitCode() : std::nullopt;
  if (const auto times = pollable() ? handle_->times() : std::nullopt) report(times->cpu, 0, context_.nowMs);
  context_.tracker.exit(std::exchange(tracked, nullptr), context_.nowMs, {code ? *code : kUnknown, kUnknown});
  threads_.clear();
  finishedAtMs = context_.nowMs;
}

}  // namespace procscope
