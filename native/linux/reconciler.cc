// The Reconciler's work on readings. Its work on records is in reconciler_records.cc.
#include "linux/reconciler.h"

#include <algorithm>

#include "core/erase_if.h"
#include "linux/ending.h"

namespace procscope {

namespace {

Accounts::Reading toAccountsReading(const Features& features, const Stat& stat, double nowMs) {
  return {features.fromTicks(stat.reapedUserTicks, stat.reapedKernelTicks), stat.reapedMinorFaults, stat.isEnding(),
          nowMs};
}

}  // namespace

Reconciler::Reconciler(Kernel& kernel, Tracker& tracker, const Stopwatch& clock, Pid launcher, Tree& tree,
                       Accounts& accounts, Schedule& schedule, Discovery& discovery)
    : kernel_(kernel),
      tracker_(tracker),
      clock_(clock),
      launcher_(launcher),
      tree_(tree),
      accounts_(accounts),
      schedule_(schedule),
      discovery_(discovery) {}

bool Reconciler::reconcile(double nowMs) {
  struct Answer {
    ProcessId id;
    Depth depth;
    int endsSeen;
    PidReading reading;
  };
  const auto countEnds = [this](const Tree::Process& process) {
    return (process.hasExitRecord() ? 1 : 0) + (reader(process.id).isInJournal() ? 1 : 0);
  };
  std::vector<Answer> answers;
  bool sawAll = true;
  // Each round can bring news of more processes, and a storm of them must not hold up the sample.
  for (std::size_t count = 0, most = 4 * tree_.size() + 1000; !queue_.empty() && count < most; ++count) {
    queue_.take(requests_);
    answers.clear();
    answers.reserve(requests_.size());
    for (const auto& [id, depth] : requests_) {
      const Tree::Process* const process = tree_.find(id);
      if (process == nullptr) continue;
      answers.push_back({id, depth, countEnds(*process), reader(id).read(depth, process->events != nullptr)});
    }
    count += answers.size();

    const bool readingsStand = drainEvents(nowMs);
    for (const auto& [id, depth, endsSeen, reading] : answers) {
      const Tree::Process* const process = tree_.find(id);
      if (process == nullptr) continue;
      // An exit record that came meanwhile may be older than the reading, or newer.
      if (!readingsStand || ((reading.stat || reading.hidden) && countEnds(*process) != endsSeen)) {
        request(id, depth);
        continue;
      }
      sawAll &= !reading.stat.failedWith(ReadError::Transient);
      apply(*process, reading, depth, nowMs);
      if (reach_ != Reach::Threads && reading.stat && tree_.find(id) != nullptr) claimEvents(*process);
    }
  }
  if (!answers.empty()) removeEnded(nowMs);
  const auto isGone = [](const auto& entry) { return entry.second.isGone; };
  const bool keptAny = endedOwnChildren_ > 0 && std::any_of(ownChildren_.begin(), ownChildren_.end(), isGone);
  return sawAll && queue_.empty() && !keptAny;
}

// The last drain may have brought births that came after these exits, and they must not seem to overlap. Another drain
// would bring more, so these go without one.
void Reconciler::removeEnded(double nowMs) {
  eraseIf(ending_, [&](ProcessId id) {
    const Tree::Process* const process = tree_.find(id);
    if (process == nullptr || process->exited || !process->hasExitRecord()) return true;
    if (!readNewPid(kernel_, process->pid).gone) return false;
    removedEarly_.insert(process->pid);
    noteGone(*process, nowMs);
    return true;
  });
}

void Reconciler::add(const PidReading& reading, const Arrival& arrival, double nowMs) {
  const Stat& stat = *reading.stat;
  const Tree::Process& process = tree_.add(reading.pid, stat);
  const ProcessId id = process.id;
  ProcessReader& added = readers_.add(id, kernel_, tracker_, process.pid, arrival.fromBirth, arrival.sinceMs);
  const auto& [originId, origin] = arrival.origin;
  accounts_.open(id, originId != kOutside ? originId : process.parent,
                 arrival.fromBirth ? Accounts::Reading{{}, 0, false, arrival.sinceMs}
                                   : toAccountsReading(kernel_.features, stat, nowMs));
  schedule_.add(id, arrival.fromBirth, nowMs);

  // A zombie from before the capture matters only to its parent's account.
  if (process.pid != launcher_ && (arrival.fromBirth || !stat.exited())) {
    const Pid ppid = shownPpid(stat.ppid);
    added.announce(reading, ppid, findReader(tree_.find(*process.parent)), arrival.heldAs, nowMs);
    if (origin) tracker_.correctParent(added.tracked(), ppid, origin);
    if (originId != kOutside || (ppid != stat.ppid && !arrival.isCommand))
      tracker_.orphan(added.tracked(), ppid, nullptr);
    if (stat.ppid == kernel_.features.self) ownChildren_.try_emplace(id);
    ++aliveCount_;
  }
  request(id, Depth::Details);
  apply(process, reading, Depth::Stat, nowMs);
}

void Reconciler::apply(const Tree::Process& process, const PidReading& reading, Depth depth, double nowMs) {
  const ProcessId id = process.id;
  ProcessReader& own = reader(id);
  if (reading.stat && (!tree_.owns(process, *reading.stat) || (own.isInJournal() && !reading.stat->exited()))) {
    discovery_.retry(process.pid);
    if (process.identity == Tree::Identity::Stray) tree_.dropEvents(id);  // some may be the new owner's
    return remove(process, nowMs);
  }
  // It lives on after its exit record, which was then the kernel dropping our events at a set-id exec.
  // The machine's events get that record too, and go on.
  const bool livesOn = process.hasExitRecord() && (reading.stat ? !reading.stat->isEnding() : reading.hidden);
  if (livesOn && reach_ == Reach::Threads) {
    noteGap("set-id");
    own.program().flush(false);
    tree_.dropEvents(id);
  } else if (livesOn && reading.stat) {
    tree_.dropEvents(id);
    claimEvents(process);
  }
  if (!reading.stat) return reading.gone ? noteGone(process, nowMs) : own.report(reading, Depth::Stat, nowMs);

  const Stat& stat = *reading.stat;
  if (process.pid == launcher_ && stat.exited()) closeJournal();
  // This cannot wait for the journal, as the children that it reaped last are paid in this sample.
  accounts_.read(id, toAccountsReading(kernel_.features, stat, nowMs));
  for (const ProcessId ancestor : accounts_.takeExpecting()) request(ancestor);
  if (!reading.gone && awaitsJournal(process, stat)) {
    // Unless the launcher has been killed.
    if (awaited_.insert(id).second) request(tree_.withPid(launcher_)->id);
    return;
  }
  const bool hadExited = process.exited;
  reportMove(process, tree_.apply(id, stat));
  if (events_ == Events::Complete && own.tracked() && !process.events && process.hasRun) noteMissed();

  own.report(reading, depth, nowMs);
  if (depth >= Depth::Details) {
    schedule_.noteDetails(id, depth, own.activity(nowMs), nowMs);
    if (own.fromBirth()) discovery_.noteRan(process.pid);
  }
  if (reading.gone) return noteGone(process, nowMs);
  if (process.exited && !hadExited && !keepIfOwnChild(process, false, nowMs))
    own.reportExit(noteExit(process, nowMs), {});
}

bool Reconciler::keepIfOwnChild(const Tree::Process& process, bool isGone, double nowMs) {
  const auto found = ownChildren_.find(process.id);
  if (found == ownChildren_.end()) return false;
  OwnChild& child = found->second;
  child.isGone |= isGone;
  if (child.exitMs) return true;
  child.exitMs = nowMs;
  ++endedOwnChildren_;
  for (const ProcessId orphan : process.children) request(orphan);
  return true;
}

void Reconciler::noteGone(const Tree::Process& process, double nowMs) {
  if (!keepIfOwnChild(process, true, nowMs)) remove(process, nowMs);
}

void Reconciler::release(ProcessId ownChild, double nowMs, const std::optional<Accounts::Ending>& ending) {
  const OwnChild child = ownChildren_.at(ownChild);
  const double exitMs = child.exitMs.value_or(nowMs);
  if (child.isGone) return remove(tree_.at(ownChild), exitMs, ending);
  ownChildren_.erase(ownChild);
  if (!child.exitMs) return;
  --endedOwnChildren_;
  reader(ownChild).reportExit(noteExit(tree_.at(ownChild), exitMs), {});
}

void Reconciler::reportMove(const Tree::Process& process, Tree::Move move) {
  const ProcessRef& tracked = reader(process.id).tracked();
  if (move == Tree::Move::None || !tracked) return;
  const ProcessReader* const parent = findReader(tree_.find(*process.parent));
  const auto report = move == Tree::Move::Adopted ? &Tracker::orphan : &Tracker::correctParent;
  (tracker_.*report)(tracked, shownPpid(process.ppid), parent != nullptr ? parent->tracked() : nullptr);
}

// Returns the time of its exit.
double Reconciler::noteExit(const Tree::Process& process, double nowMs) {
  for (const ProcessId child : process.children) request(child);
  if (!reader(process.id).tracked()) return nowMs;
  --aliveCount_;
  if (process.hasExitRecord()) return clock_.toElapsedMs(*process.events->exitMs());
  // A fork that was under way when we attached is reported, though its child has no events.
  noteMissed();
  // Beside births that have their exact times, a late guess would add to the number that were alive at once.
  return events_ == Events::Off ? nowMs : reader(process.id).cpuAtMs();
}

Accounts::Ending Reconciler::endingOf(const Tree::Process& process) {
  const ProcessReader& own = reader(process.id);
  Accounts::Ending ending{process.parent, own.cpu()};
  if (process.events && own.tracked() && process.identity != Tree::Identity::Unconfirmed) {
    const bool amongAllEvents = events_ == Events::Complete || events_ == Events::Over;
    estimateEnding(
        process, own,
        {clock_.toMonotonicMs(own.cpuAtMs()), kernel_.monotonicMs(), kernel_.features.schedulerTickMs, amongAllEvents},
        ending);
  }
  return ending;
}

void Reconciler::remove(const Tree::Process& process, double nowMs, const std::optional<Accounts::Ending>& given) {
  const ProcessId id = process.id;
  const ProcessReader& own = reader(id);
  const double exitMs = noteExit(process, nowMs);
  const Accounts::Ending ending = given ? *given : endingOf(process);
  const auto child = ownChildren_.extract(id);
  if (child && child.mapped().exitMs) --endedOwnChildren_;
  hostReapedAnother_ |= !child && process.ppid == kernel_.features.self;
  if (own.tracked() && !ending.measured && !own.isInJournal()) unmeasuredBy_.insert(process.parent.value_or(kOutside));
  if (process.pid == launcher_) closeJournal();
  accounts_.close(id, ending);
  for (const ProcessId ancestor : accounts_.takeExpecting()) request(ancestor);
  awaited_.erase(id);
  schedule_.remove(id);
  discovery_.noteGone(process.pid, process.ppid);
  tree_.remove(id);
  gone_.push_back({id, exitMs, readers_.remove(id)});
}

void Reconciler::report(const Credits& credits, bool withUnattributed) {
  for (const auto& [parent, cpu, sinceMs] : credits.unattributed) {
    const ProcessReader* own = findReader(tree_.find(parent));
    for (auto gone = gone_.begin(); own == nullptr && parent != kOutside && gone != gone_.end(); ++gone) {
      if (gone->id == parent) own = gone->reader.get();
    }
    if (withUnattributed) tracker_.addUnattributed(cpu, sinceMs, own != nullptr ? own->announced() : nullptr);
  }
  for (const ProcessId parent : std::exchange(unmeasuredBy_, {})) {
    const ProcessReader* const own = findReader(tree_.find(parent));
    if (own != nullptr && own->stat().ignoresChildren) tracker_.gap("unwaited");
  }
  for (const auto& [id, exitMs, gone] : std::exchange(gone_, {})) {
    const auto credit = credits.ended.find(id);
    gone->reportExit(exitMs, credit != credits.ended.end() ? credit->second : Credits::Ended());
  }
}

// Only the first is reported, as the others follow from it.
void Reconciler::noteGap(const char* reason) {
  if (events_ != Events::Attaching && events_ != Events::Complete) return;
  events_ = Events::Incomplete;
  tracker_.gap(reason);
}

ProcessReader* Reconciler::findReader(const Tree::Process* process) {
  return process != nullptr ? &reader(process->id) : nullptr;
}

}  // namespace procscope
