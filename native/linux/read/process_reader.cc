#include "linux/read/process_reader.h"

#include <algorithm>
#include <tuple>

namespace procscope {

namespace {

// How long a newborn that has not been seen to exec may be taken to share its parent's memory.
constexpr double kVforkMs = 50;
// That is renewed on a busy machine, but it ends before the child can count as idle.
constexpr int kMostVforkRenewals = 15;
// Of CPU time. A fork that has used more is at work.
constexpr double kMostBeforeExecMs = 10;
// A server's forked worker soon gives itself a title, of which there is no other sign.
constexpr int kMostTitleLooks = 16;
// The timer of one that dozes fires each time it has used this much.
constexpr double kDozingTimerMs = 4;
// Past this, it is too unlikely that the next owner of a pid has, to within that, the clock of the last one.
constexpr double kDistinctClockMs = 20;

double toMs(std::uint64_t ns) { return static_cast<double>(ns) / 1e6; }

auto signsOfLife(const Stat& stat) {
  return std::tie(stat.state, stat.userTicks, stat.kernelTicks, stat.minorFaults, stat.majorFaults, stat.threadCount,
                  stat.rssPages, stat.reapedUserTicks, stat.reapedKernelTicks, stat.name);
}

// A pid that changed hands within `spanMs` has an owner no older than that, whose clock can hardly show more.
bool isOlderThan(std::uint64_t clockNs, double spanMs) { return toMs(clockNs) > spanMs; }

// Once the main thread has ended, the process's files show a zombie with no memory.
std::optional<ThreadStat> findSurvivor(Kernel& kernel, Pid pid) {
  for (const Pid tid : kernel.listThreads(pid)) {
    if (tid == pid) continue;
    if (auto stat = kernel.readStat(pid, tid)) return ThreadStat{tid, std::move(*stat)};
  }
  return std::nullopt;
}

// A zombie's clock is always read, as it is final.
PidReading readPid(Kernel& kernel, Pid pid, bool withClock, Kernel::Handle* statFile) {
  const bool hasClocks = kernel.features.cpuClock;
  PidReading reading;
  reading.pid = pid;
  // Most of those that events announce have gone by now, which the clock tells for less.
  reading.gone = hasClocks && withClock && !kernel.readCpuClock(pid);
  if (reading.gone) return reading;

  const double startMs = kernel.monotonicMs();
  const Read<Stat>& stat = reading.stat = kernel.readStat(pid, 0, statFile);
  if (!stat) {
    reading.hidden = kernel.isHidden(pid, stat);
    reading.gone = !reading.hidden && (stat.failedWith(ReadError::Absent) || (hasClocks && !kernel.readCpuClock(pid)));
    return reading;
  }
  if (hasClocks && (withClock || stat->exited())) {
    reading.clockNs = kernel.readCpuClock(pid);
    reading.gone = !reading.clockNs;
    if (reading.clockNs && !isOlderThan(*reading.clockNs, kernel.monotonicMs() - startMs)) {
      const auto after = kernel.readStat(pid);
      reading.gone = after ? after->startTicks != stat->startTicks : after.failedWith(ReadError::Absent);
      if (!after || reading.gone) reading.clockNs.reset();
    }
  }
  if (stat->state == 'Z' && !stat->exited()) reading.survivor = findSurvivor(kernel, pid);
  return reading;
}

}  // namespace

PidReading readNewPid(Kernel& kernel, Pid pid) {
  PidReading reading = readPid(kernel, pid, true, nullptr);
  if (reading.stat && reading.stat->isThread) reading.stat = ReadError::Absent;
  return reading;
}

ProcessReader::ProcessReader(Kernel& kernel, Tracker& tracker, Pid pid, bool fromBirth, double sinceMs)
    : kernel_(kernel),
      tracker_(tracker),
      pid_(pid),
      fromBirth_(fromBirth),
      cpuAtMs_(sinceMs),
      peak_(fromBirth),
      program_(kernel, tracker, pid) {}

void ProcessReader::announce(const PidReading& first, Pid ppid, const ProcessReader* parent, const Program* heldAs,
                             double nowMs) {
  const Stat& stat = *first.stat;
  const Pid liveTid = first.survivor ? first.survivor->tid : 0;
  Program seen =
      first.program ? first.program->program : Program{stat.name, kernel_.readCmdline(pid_, liveTid, kMaxArgvBytes)};
  const bool likeParent = parent != nullptr && (stat.layout == 0 || stat.layout == parent->stat_.layout);
  if (likeParent && fromBirth_) sharingUntilMs_ = nowMs + kVforkMs;
  Program shown = heldAs != nullptr ? Program{heldAs->name.substr(0, kNameBytes), heldAs->argv} : seen;
  start({pid_, ppid, parent != nullptr ? parent->tracked_ : nullptr, std::move(shown), nowMs, fromBirth_,
         static_cast<double>(stat.startTicks)},
        std::move(seen), stat.layout, heldAs);
}

void ProcessReader::announceFork(Pid ppid, const ProcessReader* maker, double timeMs, double startTicks) {
  const Program copy = maker != nullptr ? maker->program_.program() : Program();
  stat_.name = copy.name;
  sharingUntilMs_ = timeMs + kVforkMs;
  start({pid_, ppid, maker != nullptr ? maker->tracked_ : nullptr, copy, timeMs, true, startTicks}, copy, 0, nullptr);
}

void ProcessReader::start(Birth birth, Program seen, std::uint64_t layout, const Program* heldAs) {
  isCommand_ = heldAs != nullptr;
  tracked_ = announced_ = tracker_.spawn(std::move(birth));
  program_.start(tracked_, std::move(seen), layout, heldAs);
  threads_.emplace(kernel_, tracker_, pid_, tracked_);
}

bool ProcessReader::reportClock(std::optional<std::uint64_t> clockNs, double nowMs, double readByMs) {
  if (hasClock(clockNs)) {
    cpuAtMs_ = nowMs;
    return true;
  }
  ++progress_;
  if (!dozes_) timer_.reset();
  keepsFiles_ = true;
  const double beforeMs = toMs(clockNs_.value_or(0));
  const bool barelyRan = dozes_ && toMs(clockNs.value_or(0)) - beforeMs < kDozingTimerMs;
  // It had used less than its timer's step until then, so most of this came later.
  if (dozes_ && !barelyRan) cpuAtMs_ = std::max(cpuAtMs_, unfiredAtMs_);
  if (exited_ || !clockNs || clockNs < clockNs_ ||
      !(isOlderThan(*clockNs, readByMs - cpuAtMs_) || (barelyRan && beforeMs > kDistinctClockMs))) {
    unconfirmedNs_ = clockNs;
    return false;
  }
  acceptClock(*clockNs);
  const Span span{std::exchange(cpuAtMs_, nowMs), nowMs};
  if (!tracked_) return true;
  tracker_.update(tracked_, reading_, span.sinceMs);
  if (!barelyRan) threads_->followClock(*clockNs, span);
  return true;
}

void ProcessReader::acceptClock(std::uint64_t clockNs) {
  if (clockIsFinal_) return;
  clockNs_ = std::max(clockNs_.value_or(0), clockNs);
  // What an exit was reported with stays, as the accounts take that much to be counted.
  if (!exited_) reading_.cpu.totalMs = std::max(reading_.cpu.totalMs, toMs(clockNs));
}

PidReading ProcessReader::read(Depth depth, bool hasEvents) {
  // Before the reading, which then shows whose pid it was.
  if (kernel_.features.exitStatus && tracked_ && !isInJournal_ && !std::exchange(triedToHoldStatus_, true)) {
    statusHold_ = kernel_.holdExitStatus(pid_, fromBirth_);
  }
  PidReading reading = readPid(kernel_, pid_, !clockNs_, keepsFiles_ || statFile_ ? &statFile_ : nullptr);
  if (!reading.stat || !tracked_) return reading;
  const Stat& stat = *reading.stat;
  reading.hasExeced = program_.hasExeced(stat);
  if (depth >= Depth::Details || program_.hasWaitingExecs() || stat.exited()) {
    const bool mayTakeATitle = fromBirth_ && stat.forked && titleLooks_ < kMostTitleLooks;
    titleLooks_ += mayTakeATitle ? 1 : 0;
    const bool mayHaveChangedUnseen =
        depth == Depth::Thorough || mayTakeATitle || (stat.layout == 0 && sharingUntilMs_);
    reading.program =
        program_.read(stat, reading.survivor ? reading.survivor->tid : 0, mayHaveChangedUnseen, hasEvents);
  }
  return reading;
}

void ProcessReader::report(const PidReading& reading, Depth depth, double nowMs) {
  const Span span{cpuAtMs_, nowMs};
  const auto clockNs = std::max(std::exchange(unconfirmedNs_, std::nullopt), reading.clockNs);
  if (clockNs) acceptClock(*clockNs);
  if (clockNs || (reading.stat && !kernel_.features.cpuClock)) cpuAtMs_ = nowMs;
  statAtMs_ = nowMs;
  holdIsItsOwn_ |= statusHold_ && reading.stat && !isInJournal_;
  // So that it is read again, and does not turn idle.
  if (reading.stat.failedWith(ReadError::Transient)) ++progress_;
  // Where stat stands in for the clock, most readings are of this kind.
  const bool nothingNew = depth == Depth::Stat && !clockNs && !sharingUntilMs_ && !reading.program &&
                          !reading.survivor && reading.stat && signsOfLife(*reading.stat) == signsOfLife(stat_);
  if (exited_ || nothingNew) return;
  if (reading.stat) applyStat(reading, nowMs);
  if (!tracked_) return;

  tracker_.update(tracked_, reading_, span.sinceMs);
  if (reading.program) program_.report(*reading.program, nowMs);
  if (reading.stat && !reading.gone && (depth >= Depth::Details || stat_.exited())) {
    reportDetails(stat_.exited() ? Depth::Thorough : depth, span);
  } else if (clockNs && threads_->count() > 0 && !dozes_) {
    threads_->followClock(*clockNs_, span);
  }
}

void ProcessReader::applyStat(const PidReading& reading, double nowMs) {
  const Features& features = kernel_.features;
  if (signsOfLife(*reading.stat) != signsOfLife(stat_)) {
    keepsFiles_ |= !features.cpuClock && progress_ > 0;
    ++progress_;
  }
  stat_ = *reading.stat;
  if (stat_.exited() && !waitStatus_) waitStatus_ = stat_.waitStatus;
  features.readCounters(stat_, reading_);
  if (clockNs_ > 0) reading_.cpu.totalMs = toMs(*clockNs_);
  const auto& survivor = reading.survivor;
  liveTid_ = survivor ? survivor->tid : 0;
  if (stat_.state == 'Z' && !survivor) return;

  if (reading.hasExeced) sharingUntilMs_.reset();
  if (sharingUntilMs_ && nowMs >= *sharingUntilMs_) {
    const bool renew = vforkRenewals_++ < kMostVforkRenewals && (isKeptWaiting() || hasParentsMemory());
    sharingUntilMs_ = renew ? std::optional(nowMs + kVforkMs) : std::nullopt;
  }
  const Stat& live = survivor ? survivor->stat : stat_;
  reading_.state = toState(live.state);
  reading_.threadCount = static_cast<double>(stat_.threadCount - (survivor ? 1 : 0));
  reading_.rssBytes = sharingUntilMs_ ? kUnknown : static_cast<double>(live.rssPages) * features.pageBytes;
}

// A fork that waits for a core or a disk has not had its chance to exec.
bool ProcessReader::isKeptWaiting() const {
  return stat_.forked && (stat_.state == 'R' || stat_.state == 'D') && reading_.cpu.totalMs < kMostBeforeExecMs;
}

// After a plain fork, the child lacks the parent's pages of files.
bool ProcessReader::hasParentsMemory() {
  if (stat_.layout == 0) return false;
  const auto parent = kernel_.readStat(stat_.ppid);
  return parent && parent->layout == stat_.layout && parent->rssPages == stat_.rssPages;
}

void ProcessReader::reportDetails(Depth depth, const Span& span) {
  // The waits of a command that is held back are the launcher's.
  threads_->readDetails({clockNs_, stat_.threadCount, fromBirth_, program_.isHeld()}, depth, span);
  reportMemory();
  if (!kernel_.features.io) return;
  if (stat_.hasReapedChildren()) {
    reading_.io = threads_->readOwnIo();
  } else if (const auto io = kernel_.readIo(pid_, 0)) {
    // A child that was reaped since stat was read would be in there.
    const auto after = io->readCalls == reading_.io.readCalls ? Read<Stat>(stat_) : kernel_.readStat(pid_);
    if (after && !after->hasReapedChildren()) reading_.io = *io;
  }
  tracker_.update(tracked_, reading_, span.sinceMs);
}

void ProcessReader::reportZombie(const std::optional<JournalRecord::Zombie>& zombie, double nowMs) {
  isInJournal_ = true;
  if (!zombie || !tracked_) return;
  PidReading reading;
  reading.stat = zombie->stat;
  reading.gone = true;  // its files may be another's by now
  if (kernel_.features.cpuClock) reading.clockNs = zombie->clockNs;
  unconfirmedNs_.reset();
  report(reading, Depth::Stat, nowMs);
  clockIsFinal_ = reading.clockNs.has_value();
  tracker_.peak(tracked_, zombie->peakBytes);
  // Any other process may have had its maker's memory, up to its exec.
  if (isCommand_ && !zombie->stat.hasReapedChildren()) tracker_.peak(tracked_, zombie->maxRssBytes);
}

// It takes page faults to raise the mark, or to map a page.
void ProcessReader::reportMemory() {
  if (sharingUntilMs_ || stat_.exited() || faultsAtPeak_ == reading_.pageFaults) return;
  faultsAtPeak_ = reading_.pageFaults;
  const Status status = kernel_.readStatus(pid_, liveTid_);
  if (peak_.isOfCapture(status.peakRssBytes)) tracker_.peak(tracked_, status.peakRssBytes);
  tracker_.note(tracked_, &Resources::forked, stat_.forked ? 1 : 0);

  // What a fork has without having faulted it in, it got from its parent.
  if (std::isnan(firstAnonymousBytes_)) firstAnonymousBytes_ = status.anonymousBytes;
  const double unfaultedBytes = status.anonymousBytes - reading_.pageFaults * kernel_.features.pageBytes;
  const double inheritedBytes = stat_.forked ? std::fmax(0, std::min(unfaultedBytes, firstAnonymousBytes_)) : 0;
  // Memory that grew since stat was read must not make this negative.
  if (reading_.rssBytes >= status.anonymousBytes) {
    tracker_.noteShared(tracked_, reading_.rssBytes - status.anonymousBytes + inheritedBytes);
  }
}

void ProcessReader::reportPss(double nowMs) {
  if (!tracked_ || sharingUntilMs_) return;
  reading_.pssBytes = kernel_.readPssBytes(pid_, liveTid_);
  tracker_.update(tracked_, reading_, nowMs);
}

void ProcessReader::reportResources(CgroupWatch& cgroups, double nowMs) {
  if (tracked_)
    resources_.read(kernel_, tracker_, cgroups, {pid_, tracked_, reading_.cpu.kernelMs, reading_.rssBytes}, nowMs);
}

void ProcessReader::reportExit(double timeMs, const Credits::Ended& more) {
  exited_ = true;
  timer_.reset();
  statFile_.reset();
  threads_.reset();
  if (const auto hold = std::move(statusHold_); hold && holdIsItsOwn_ && !waitStatus_) {
    waitStatus_ = kernel_.readExitStatus(*hold);
  }
  if (!tracked_) return;
  program_.flush(false);
  reading_.cpu.totalMs += more.cpuMs;
  reading_.estimatedMs = more.estimatedMs;
  if (more.cpuMs > 0) tracker_.update(tracked_, reading_, cpuAtMs_);
  tracker_.exit(tracked_, timeMs, toExitStatus(waitStatus_));
  tracked_.reset();
}

bool ProcessReader::rest(bool mayArmTimer) {
  keepsFiles_ = false;
  statFile_.reset();
  if (threads_) threads_->closeFiles();
  armTimer(mayArmTimer, 0);
  return timer_ != nullptr;
}

bool ProcessReader::setDozing(bool dozes, bool mayArmTimer) {
  if (std::exchange(dozes_, dozes) != dozes) armTimer(dozes && mayArmTimer, kDozingTimerMs);
  return timer_ != nullptr;
}

void ProcessReader::armTimer(bool mayArm, double everyMs) {
  timer_.reset();
  // The host's own CPU clock must keep its precision.
  if (mayArm && !exited_ && pid_ != kernel_.features.self) timer_ = kernel_.armTimer(pid_, everyMs);
}

bool ProcessReader::noteTimer(double quietAtMs) {
  if (!timer_) return false;
  if (!dozes_) timer_.reset();
  double& atMs = dozes_ ? unfiredAtMs_ : cpuAtMs_;
  atMs = std::max(atMs, quietAtMs);
  return true;
}

Activity ProcessReader::activity(double nowMs) const {
  return {progress_,
          std::max(reading_.cpu.totalMs, toMs(unconfirmedNs_.value_or(0))),
          static_cast<double>(stat_.rssPages) * kernel_.features.pageBytes,
          static_cast<double>(stat_.threadCount) + resources_.openedSinceFirstCount(),
          statAtMs_,
          stat_.state == 'S',
          exited_,
          sharingUntilMs_ && nowMs >= *sharingUntilMs_};
}

}  // namespace procscope
