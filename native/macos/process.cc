#include "macos/process.h"

#include <algorithm>

namespace procscope {

namespace {

// A process that has rested for a second is read a quarter of that apart, and another user's less and less often.
constexpr double kRestMs = 1000;
constexpr double kLongestRestingGapMs = 250;
constexpr double kLongestDeniedGapMs = 4000;
// Nothing tells of a title, or of an exec of the same file. So the program is read again, less often as it stays.
constexpr double kFirstProgramGapMs = 5;
constexpr double kLongestProgramGapMs = 2000;
constexpr double kLongestExecMs = 100;
constexpr double kDescriptorsGapMs = 1000;
constexpr double kStopGapMs = 1000;

double carry(double beforeExec, double since) { return std::fmax(beforeExec, 0) + since; }

}  // namespace

MacProcess::MacProcess(const MacFeatures& features, Tracker& tracker, FirstReading first, bool fromBirth,
                       double sinceMs)
    : features_(features),
      tracker_(tracker),
      entry_(std::move(first.entry)),
      usage_(first.usage),
      program_{entry_.name, std::move(first.arguments)},
      fromBirth_(fromBirth),
      isDenied_(!usage_),
      cpuAtMs_(sinceMs),
      readAtMs_(sinceMs),
      ranAtMs_(sinceMs) {}

void MacProcess::announce(Pid ppid, const ProcessRef& parent, double nowMs, const Program* heldAs) {
  announced_ = tracker_.spawn({entry_.pid, ppid, parent, heldAs != nullptr ? *heldAs : program_, nowMs, fromBirth_,
                               static_cast<double>(entry_.startUs)});
  if (features_.threads) threads_.emplace(tracker_, entry_.pid, announced_, fromBirth_, cpuAtMs_);
  programAtMs_ = nowMs;
  report(nowMs, true, false);
}

bool MacProcess::isDue(double nowMs) const {
  const double restedMs = readAtMs_ - ranAtMs_;
  const double longestGapMs = isDenied_ ? kLongestDeniedGapMs : kLongestRestingGapMs;
  return !entry_.exited && (restedMs < kRestMs || nowMs - readAtMs_ >= std::min(restedMs / 4, longestGapMs));
}

void MacProcess::read(double nowMs, bool thorough) {
  readAtMs_ = nowMs;
  hasJustExeced_ = false;
  const Read<Usage> now = readUsage(entry_.pid, features_.tickMs);
  isDenied_ = now.failedWith(ReadError::Denied);
  presence_ = now || isDenied_ ? Presence::Here : Presence::Silent;
  const bool isAsBefore = now && usage_ && now->startTicks == usage_->startTicks && now->exited == entry_.exited;
  if (presence_ == Presence::Silent || (!isAsBefore && !confirm()) || !now) return;

  hasJustExeced_ = usage_ && showsExec(*now, nowMs);
  const bool ran = hasJustExeced_ || now->cpu.totalMs > cpu().totalMs;
  if (hasJustExeced_) {
    beforeExec_ = reading_;
    programPatienceMs_ = 0;
  }
  usage_ = *now;
  // It became a zombie between the two calls, so these are not its final times.
  entry_.exited &= now->exited;
  report(nowMs, ran, thorough);
}

// To take a reading for that wrongly would double the process's time, so a slight fall is not enough.
bool MacProcess::showsExec(const Usage& now, double nowMs) const {
  const double mostMs = (nowMs - cpuAtMs_ + MacFeatures::kClockStepMs) * features_.processors;
  const bool hasNewFile = now.executable != 0 && now.executable != usage_->executable;
  return now.cpu.totalMs < usage_->cpu.totalMs / 2 || (hasNewFile && now.cpu.totalMs <= mostMs);
}

// Returns whether the pid is still its own.
bool MacProcess::confirm() {
  const Read<Entry> now = readEntry(entry_.pid);
  presence_ = !now ? Presence::Silent : now->startUs == entry_.startUs ? Presence::Here : Presence::Replaced;
  if (presence_ == Presence::Here) entry_ = *now;
  return presence_ == Presence::Here;
}

void MacProcess::report(double nowMs, bool ran, bool thorough) {
  const double sinceMs = std::exchange(cpuAtMs_, nowMs);
  if (ran) ranAtMs_ = nowMs;
  if (!isShown()) return;
  owesDetails_ |= ran || reading_.state == State::Running;
  owesProgram_ |= ran;
  owesDescriptors_ |= ran;
  reading_.cpu = beforeExec_.cpu + usage_->cpu;
  if (features_.diskIo) {
    reading_.io.readBytes = carry(beforeExec_.io.readBytes, usage_->diskReadBytes);
    reading_.io.writeBytes = carry(beforeExec_.io.writeBytes, usage_->diskWriteBytes);
  }
  if (!usage_->exited) {
    reading_.rssBytes = usage_->rssBytes;
    reading_.privateBytes = usage_->footprintBytes;
    if (owesProgram_ && (thorough || nowMs - programAtMs_ >= programPatienceMs_)) readProgram(nowMs);
    if (threads_ && !owesDetails_) threads_->noteRest(nowMs);
    if (owesDetails_ || thorough) readDetails(nowMs, thorough);
    if (thorough || nowMs - stopCheckedAtMs_ >= kStopGapMs) checkStop(nowMs);
  }
  tracker_.update(announced_, reading_, sinceMs);
}

void MacProcess::readDetails(double nowMs, bool thorough) {
  const std::optional<TaskCounts> task = readTask(entry_.pid);
  if (!task) return;
  reading_.state = task->isRunning                    ? State::Running
                   : reading_.state == State::Stopped ? State::Stopped
                                                      : State::Sleeping;
  reading_.threadCount = static_cast<double>(task->threads);
  if (features_.faults) {
    reading_.pageFaults = carry(beforeExec_.pageFaults, task->faults);
    reading_.majorPageFaults = carry(beforeExec_.majorPageFaults, task->pageIns);
  }
  owesDetails_ = threads_ && !threads_->read(reading_.cpu.totalMs, task->threads, nowMs, thorough);
  if (!features_.descriptors || !owesDescriptors_ || nowMs - descriptorsAtMs_ < kDescriptorsGapMs) return;
  descriptorsAtMs_ = nowMs;
  owesDescriptors_ = false;
  if (const double count = countDescriptors(entry_.pid); count > 0) {
    tracker_.note(announced_, &Resources::descriptors, count);
  }
}

// One that sleeps is stopped and continued without running.
void MacProcess::checkStop(double nowMs) {
  stopCheckedAtMs_ = nowMs;
  if (reading_.state == State::Running || reading_.state == State::Unknown) return;
  reading_.state = readEntry(entry_.pid).value_or(Entry()).stopped ? State::Stopped : State::Sleeping;
}

void MacProcess::readProgram(double nowMs) {
  programAtMs_ = nowMs;
  programPatienceMs_ = std::clamp(2 * programPatienceMs_, kFirstProgramGapMs, kLongestProgramGapMs);
  const Read<Entry> before = readEntry(entry_.pid);
  std::optional<std::string> arguments = readArguments(entry_.pid);
  const Read<Entry> after = readEntry(entry_.pid);
  // In the middle of an exec it has no arguments, or those of another name.
  if (!before || !after || after->startUs != entry_.startUs || before->name != after->name) return;
  if (!arguments && programPatienceMs_ < kLongestExecMs) return;
  owesProgram_ = false;
  tracker_.note(announced_, &Resources::forked, after->hasExeced ? 0 : 1);
  Program now{after->name, std::move(arguments)};
  if (now == program_) return;
  tracker_.exec(announced_, program_ = std::move(now), nowMs);
  programPatienceMs_ = kFirstProgramGapMs;
}

void MacProcess::reportExit(double nowMs, const Credits::Ended& more) {
  if (!isShown()) return;
  isExitReported_ = true;
  threads_.reset();
  reading_.cpu.totalMs += more.cpuMs;
  reading_.estimatedMs = more.estimatedMs;
  if (more.cpuMs > 0) tracker_.update(announced_, reading_, cpuAtMs_);
  tracker_.exit(announced_, nowMs, entry_.exited ? toExitStatus(entry_.waitStatus) : ExitStatus());
}

}  // namespace procscope
