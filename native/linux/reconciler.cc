#include "linux/reconciler.h"

#include <algorithm>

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

void Reconciler::followJournal(Pid command, bool traced) {
  journalIsOpen_ = true;
  awaitedCommand_ = command;
  traced_ = traced;
  if (traced) events_ = Events::Complete;
}

// The journal is read first and applied last, so that perf has announced each of its zombies by then.
bool Reconciler::drainEvents(double nowMs) {
  journal_.clear();
  if (journalIsOpen_) kernel_.drainJournal(journal_);
  records_.clear();
  bool readingsStand = events_ == Events::Off || traced_ || kernel_.drainEvents(records_);
  if (!readingsStand) {
    noteGap("events-lost");
    tree_.noteLostRecords();
    for (const ProcessId id : tree_.ids()) request(id);
  }
  for (auto record = records_.cbegin(); record != records_.cend(); ++record) readingsStand &= apply(record, nowMs);
  for (const JournalRecord& record : journal_) readingsStand &= apply(record, nowMs);
  return readingsStand;
}

// These two return false if a pid has changed hands.
bool Reconciler::apply(Records::const_iterator record, double nowMs) {
  const Tree::Process* const holder = tree_.withPid(record->pid);
  if (!tree_.isBirth(*record)) {
    if (holder != nullptr) apply(*holder, *record);
    return true;
  }
  if (holder != nullptr) remove(*holder, nowMs);
  addForked(record, nowMs);
  return holder == nullptr;
}

bool Reconciler::apply(const JournalRecord& record, double nowMs) {
  const auto asEvent = [&](TaskRecord::Kind kind, Pid ppid) {
    records_ = {{kind, record.timeMs, record.pid, record.pid, ppid, 0, 0, record.program.name}};
    return apply(records_.cbegin(), nowMs);
  };
  const Tree::Process* const process = tree_.withPid(record.pid);
  switch (record.kind) {
    case JournalRecord::Kind::Fork: {
      const bool pidWasFree = asEvent(TaskRecord::Kind::Fork, record.makerPid);
      ProgramReader& program = reader(tree_.withPid(record.pid)->id).program();
      if (record.program.argv && record.program.argv != program.program().argv) {
        program.report({record.program}, clock_.toElapsedMs(record.timeMs));
      }
      return pidWasFree;
    }
    case JournalRecord::Kind::Exec:
      asEvent(TaskRecord::Kind::Exec, 0);
      if (process != nullptr) reader(process->id).program().flush(record.program);
      break;
    case JournalRecord::Kind::Zombie: {
      const auto& zombie = record.zombie;
      if (record.pid == awaitedCommand_) awaitedCommand_ = 0;
      if (zombie) tracker_.peak(nullptr, zombie->maxRssBytes);
      // The launcher sees a zombie again if it adopts it.
      if (process == nullptr || reader(process->id).isInJournal() || (zombie && !tree_.owns(*process, zombie->stat)))
        break;
      if (traced_) asEvent(TaskRecord::Kind::Exit, zombie ? zombie->stat.ppid : record.pid);
      reader(process->id).reportZombie(zombie, nowMs);
      request(process->id);
      break;
    }
    case JournalRecord::Kind::SetId:
      tracker_.gap("trace-set-id");
      break;
    case JournalRecord::Kind::End:
      closeJournal();
      break;
  }
  return true;
}

// Whether the launcher has yet to tell what only it can know of this zombie.
bool Reconciler::awaitsJournal(const Tree::Process& process, const Stat& stat) {
  return journalIsOpen_ && stat.exited() && (traced_ ? process.events != nullptr : stat.ppid == launcher_) &&
         !reader(process.id).isInJournal();
}

void Reconciler::closeJournal() {
  if (!std::exchange(journalIsOpen_, false)) return;
  for (const ProcessId id : std::exchange(awaited_, {})) request(id);
  if (!traced_) return;
  if (awaitedCommand_ != 0) noteGap("trace-ended");
  if (events_ == Events::Complete) events_ = Events::Over;
  for (const ProcessId id : tree_.ids()) {
    if (!tree_.at(id).hasExitRecord()) tree_.dropEvents(id);
  }
}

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
    }
  }
  return sawAll && queue_.empty();
}

void Reconciler::add(const PidReading& reading, const Arrival& arrival, double nowMs) {
  const Stat& stat = *reading.stat;
  const Tree::Process& process = tree_.add(reading.pid, stat);
  const ProcessId id = process.id;
  ProcessReader& added = readers_.add(id, kernel_, tracker_, process.pid, arrival.fromBirth, arrival.sinceMs);
  accounts_.open(id, process.parent,
                 arrival.fromBirth ? Accounts::Reading{{}, 0, false, arrival.sinceMs}
                                   : toAccountsReading(kernel_.features, stat, nowMs));
  schedule_.add(id, arrival.fromBirth, nowMs);

  // A zombie from before the capture matters only to its parent's account.
  if (process.pid != launcher_ && (arrival.fromBirth || !stat.exited())) {
    const Pid ppid = shownPpid(stat.ppid);
    added.announce(reading, ppid, findReader(tree_.find(*process.parent)), arrival.heldAs, nowMs);
    if (ppid != stat.ppid && !arrival.isCommand) tracker_.orphan(added.tracked(), ppid, nullptr);
    ++aliveCount_;
  }
  request(id, Depth::Details);
  apply(process, reading, Depth::Stat, nowMs);
}

void Reconciler::addForked(Records::const_iterator birth, double nowMs) {
  const Tree::Process* const maker = tree_.withPid(birth->ppid);
  ProcessReader* const makersReader = findReader(maker);
  // It inherits the program of its maker's last exec, whose command line may still be there to read.
  if (makersReader != nullptr && makersReader->program().hasWaitingExecs()) {
    makersReader->program().flush(std::none_of(birth, records_.cend(), [&](const TaskRecord& later) {
      return later.pid == maker->pid &&
             (later.kind == TaskRecord::Kind::Exec || (later.kind == TaskRecord::Kind::Exit && later.tid == later.pid));
    }));
  }

  const Tree::Process& process = tree_.add(*birth);
  const double bornMs = clock_.toElapsedMs(birth->timeMs);
  readers_.add(process.id, kernel_, tracker_, process.pid, true, bornMs)
      .announceFork(shownPpid(process.ppid), makersReader, bornMs);
  const bool knownDescent = maker != nullptr && process.identity == Tree::Identity::Confirmed;
  accounts_.open(process.id, knownDescent ? std::optional(maker->id) : std::nullopt, {{}, 0, false, bornMs});
  schedule_.add(process.id, true, nowMs);
  ++aliveCount_;
  request(process.id, Depth::Details);
}

void Reconciler::apply(const Tree::Process& process, const TaskRecord& record) {
  reportMove(process, tree_.apply(process.id, record));
  ProcessReader& own = reader(process.id);
  const bool isExec = process.events && own.tracked() && record.kind == TaskRecord::Kind::Exec;
  if (isExec) own.program().noteExec(clock_.toElapsedMs(record.timeMs), record.name);
  if (isExec || process.hasExitRecord() || process.identity != Tree::Identity::Confirmed) request(process.id);
}

void Reconciler::apply(const Tree::Process& process, const PidReading& reading, Depth depth, double nowMs) {
  const ProcessId id = process.id;
  ProcessReader& own = reader(id);
  if (reading.stat && !tree_.owns(process, *reading.stat)) {
    discovery_.retry(process.pid);
    if (process.identity == Tree::Identity::Stray) tree_.dropEvents(id);  // some may be the new owner's
    return remove(process, nowMs);
  }
  // It lives on after its exit record, which was then the kernel dropping our events at a set-id exec.
  if (process.hasExitRecord() && (reading.stat ? !reading.stat->isEnding() : reading.hidden)) {
    noteGap("set-id");
    own.program().flush(false);
    tree_.dropEvents(id);
  }
  if (!reading.stat) return reading.gone ? remove(process, nowMs) : own.report(reading, Depth::Stat, nowMs);

  const Stat& stat = *reading.stat;
  if (process.pid == launcher_ && stat.exited()) closeJournal();
  if (!reading.gone && awaitsJournal(process, stat)) {
    // Unless the launcher has been killed.
    if (awaited_.insert(id).second) request(tree_.withPid(launcher_)->id);
    return;
  }
  const bool hadExited = process.exited;
  reportMove(process, tree_.apply(id, stat));
  if (events_ == Events::Complete && own.tracked() && !process.events && process.hasRun) noteGap("events-missed");
  accounts_.read(id, toAccountsReading(kernel_.features, stat, nowMs));
  for (const ProcessId ancestor : accounts_.takeExpecting()) request(ancestor);

  own.report(reading, depth, nowMs);
  if (depth >= Depth::Details) {
    schedule_.noteDetails(id, depth, own.activity(nowMs), nowMs);
    if (own.fromBirth()) discovery_.noteRan(process.pid);
  }
  if (reading.gone) return remove(process, nowMs);
  if (process.exited && !hadExited) own.reportExit(noteExit(process, nowMs), {});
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
  noteGap("events-missed");
  // Beside births that have their exact times, a late guess would add to the number that were alive at once.
  return events_ == Events::Off ? nowMs : reader(process.id).cpuAtMs();
}

void Reconciler::remove(const Tree::Process& process, double nowMs) {
  const ProcessId id = process.id;
  const ProcessReader& own = reader(id);
  const double exitMs = noteExit(process, nowMs);
  Accounts::Ending ending{process.parent, own.cpu()};
  if (process.events && own.tracked() && process.identity != Tree::Identity::Unconfirmed) {
    const bool amongAllEvents = events_ == Events::Complete || events_ == Events::Over;
    estimateEnding(
        process, own,
        {clock_.toMonotonicMs(own.cpuAtMs()), kernel_.monotonicMs(), kernel_.features.schedulerTickMs, amongAllEvents},
        ending);
  }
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
    const ProcessReader* const own = findReader(tree_.find(parent));
    if (withUnattributed) tracker_.addUnattributed(cpu, sinceMs, own != nullptr ? own->announced() : nullptr);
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

double Reconciler::tracerCpuMs() const {
  const Tree::Process* const launcher = traced_ ? tree_.withPid(launcher_) : nullptr;
  if (launcher != nullptr) tracerCpuMs_ = readers_.at(launcher->id).cpu().totalMs;
  return tracerCpuMs_;
}

ProcessReader* Reconciler::findReader(const Tree::Process* process) {
  return process != nullptr ? &reader(process->id) : nullptr;
}

}  // namespace procscope
