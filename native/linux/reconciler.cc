#include "linux/reconciler.h"

#include <algorithm>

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

bool Reconciler::drainEvents(double nowMs) {
  if (events_ == Events::Off) return true;
  records_.clear();
  bool readingsStand = kernel_.drainEvents(records_);
  if (!readingsStand) {
    noteGap("events-lost");
    tree_.noteLostRecords();
    for (const ProcessId id : tree_.ids()) request(id);
  }
  for (auto record = records_.cbegin(); record != records_.cend(); ++record) {
    const Tree::Process* const holder = tree_.withPid(record->pid);
    if (tree_.isBirth(*record)) {
      readingsStand &= holder == nullptr;
      if (holder != nullptr) remove(*holder, nowMs);
      addForked(record, nowMs);
    } else if (holder != nullptr) {
      apply(*holder, *record);
    }
  }
  return readingsStand;
}

bool Reconciler::reconcile(double nowMs) {
  struct Answer {
    ProcessId id;
    Depth depth;
    bool hadExitRecord;
    PidReading reading;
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
      answers.push_back({id, depth, process->hasExitRecord(), reader(id).read(depth, process->events != nullptr)});
    }
    count += answers.size();

    const bool readingsStand = drainEvents(nowMs);
    for (const auto& [id, depth, hadExitRecord, reading] : answers) {
      const Tree::Process* const process = tree_.find(id);
      if (process == nullptr) continue;
      // An exit record that came meanwhile may be older than the reading, or newer.
      if (!readingsStand || ((reading.stat || reading.hidden) && process->hasExitRecord() != hadExitRecord)) {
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
      .announceFork(process.ppid, makersReader, bornMs);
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
  if (process.events && own.tracked() && process.identity != Tree::Identity::Unconfirmed) estimate(process, ending);
  accounts_.close(id, ending);
  for (const ProcessId ancestor : accounts_.takeExpecting()) request(ancestor);
  schedule_.remove(id);
  discovery_.noteGone(process.pid, process.ppid);
  tree_.remove(id);
  gone_.push_back({id, exitMs, readers_.remove(id)});
}

// From its events, for one that was reaped before its last CPU time could be read.
void Reconciler::estimate(const Tree::Process& process, Accounts::Ending& ending) {
  const ProcessReader& own = reader(process.id);
  const ThreadEvents& events = *process.events;
  const double goneMs = kernel_.monotonicMs();
  const double exitMs = events.exitMs().value_or(goneMs);
  const double readMs = clock_.toMonotonicMs(own.cpuAtMs());
  const double usedMs = own.cpu().totalMs;
  const double unreadMs = std::max(0.0, exitMs - readMs);
  ending.mostMs = usedMs + (unreadMs + kernel_.features.schedulerTickMs) * static_cast<double>(events.mostThreads());
  ending.measured = own.fromBirth() && events.cpuMs() > 0;
  if (ending.measured) {
    ending.mostMs = ending.likelyMs = std::min(events.cpuMs(), ending.mostMs);
  } else if (usedMs > 0) {
    ending.likelyMs = usedMs + unreadMs * usedMs / std::max(readMs - process.forkMs, usedMs);
  } else {
    // One that forks mostly waits from then on.
    ending.likelyMs = std::clamp(events.firstForkMs().value_or(exitMs) - readMs, 0.0, unreadMs);
  }

  // A surplus may be that of processes that were missed.
  if (events_ != Events::Complete) {
    if (!ending.measured) ending.mostMs = 0;
    return;
  }
  // Its memory is freed after its exit record, which takes no longer than it took to fill.
  ending.mostMs = std::max(ending.mostMs, usedMs) + std::min(std::max(ending.likelyMs, usedMs) + 1, goneMs - exitMs);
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
  if (events_ == Events::Off || events_ == Events::Incomplete) return;
  events_ = Events::Incomplete;
  tracker_.gap(reason);
}

ProcessReader* Reconciler::findReader(const Tree::Process* process) {
  return process != nullptr ? &reader(process->id) : nullptr;
}

}  // namespace procscope
