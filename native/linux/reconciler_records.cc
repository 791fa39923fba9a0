// The Reconciler's work on records: those of process events, and those of the launcher's journal.
#include <algorithm>

#include "linux/reconciler.h"

namespace procscope {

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
  bool readingsStand = true;
  if (events_ != Events::Off && !traced_) {
    readingsStand = reach_ == Reach::Threads ? drainThreadEvents(nowMs) : drainMachineEvents(nowMs);
  }
  for (const JournalRecord& record : journal_) readingsStand &= apply(record, nowMs);
  removedEarly_.clear();
  return readingsStand;
}

bool Reconciler::drainThreadEvents(double nowMs) {
  bool readingsStand = kernel_.drainEvents(records_);
  if (!readingsStand) {
    noteGap("events-lost");
    doubtIdentities();
  }
  for (auto record = records_.cbegin(); record != records_.cend(); ++record) readingsStand &= apply(record, nowMs);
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
  const auto asEvent = [&](PerfRecord::Kind kind, Pid ppid) {
    records_ = {{kind, record.timeMs, record.pid, record.pid, ppid, 0, 0, record.program.name}};
    return apply(records_.cbegin(), nowMs);
  };
  const Tree::Process* const process = tree_.withPid(record.pid);
  switch (record.kind) {
    case JournalRecord::Kind::Fork: {
      const bool pidWasFree = asEvent(PerfRecord::Kind::Fork, record.makerPid);
      ProgramReader& program = reader(tree_.withPid(record.pid)->id).program();
      if (record.program.argv && record.program.argv != program.program().argv) {
        program.report({record.program}, clock_.toElapsedMs(record.timeMs));
      }
      return pidWasFree;
    }
    case JournalRecord::Kind::Exec:
      asEvent(PerfRecord::Kind::Exec, 0);
      if (process != nullptr) reader(process->id).program().flush(record.program);
      break;
    case JournalRecord::Kind::Zombie: {
      const auto& zombie = record.zombie;
      if (record.pid == awaitedCommand_) awaitedCommand_ = 0;
      if (zombie) tracker_.peak(nullptr, zombie->maxRssBytes);
      // The launcher sees a zombie again if it adopts it.
      if (process == nullptr || reader(process->id).isInJournal()) break;
      if (process->forkMs > record.timeMs || (zombie && !tree_.owns(*process, zombie->stat))) break;
      if (traced_) asEvent(PerfRecord::Kind::Exit, zombie ? zombie->stat.ppid : record.pid);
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
  return journalIsOpen_ && stat.exited() && (traced_ ? process.events != nullptr : process.pid == awaitedCommand_) &&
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
  doubtIdentities();
}

// Any pid may have changed hands without a record.
void Reconciler::doubtIdentities() {
  tree_.noteLostRecords();
  for (const ProcessId id : tree_.ids()) request(id);
}

void Reconciler::addForked(Records::const_iterator birth, double nowMs) {
  const Tree::Process* const maker = tree_.withPid(birth->ppid);
  ProcessReader* const makersReader = findReader(maker);
  // It inherits the program of its maker's last exec, whose command line may still be there to read.
  if (makersReader != nullptr && makersReader->program().hasWaitingExecs()) {
    makersReader->program().flush(std::none_of(birth, records_.cend(), [&](const PerfRecord& later) {
      return later.pid == maker->pid &&
             (later.kind == PerfRecord::Kind::Exec || (later.kind == PerfRecord::Kind::Exit && later.tid == later.pid));
    }));
  }

  const Tree::Process& process = tree_.add(*birth);
  const double bornMs = clock_.toElapsedMs(birth->timeMs);
  readers_.add(process.id, kernel_, tracker_, process.pid, true, bornMs)
      .announceFork(shownPpid(process.ppid), makersReader, bornMs, std::floor(birth->timeMs / kernel_.features.tickMs));
  if (process.ppid == kernel_.features.self) ownChildren_.try_emplace(process.id);
  const bool knownDescent = maker != nullptr && process.identity == Tree::Identity::Confirmed;
  accounts_.open(process.id, knownDescent ? std::optional(maker->id) : std::nullopt, {{}, 0, false, bornMs});
  schedule_.add(process.id, true, nowMs);
  ++aliveCount_;
  request(process.id, Depth::Details);
}

void Reconciler::apply(const Tree::Process& process, const PerfRecord& record) {
  const bool wasEnding = process.hasExitRecord();
  const bool parentWasOurs = removedEarly_.count(record.ppid) != 0;
  reportMove(process, tree_.apply(process.id, record, !parentWasOurs));
  if (process.hasExitRecord() && !wasEnding) ending_.push_back(process.id);
  ProcessReader& own = reader(process.id);
  const bool isExec = process.events && own.tracked() && record.kind == PerfRecord::Kind::Exec;
  if (isExec) own.program().noteExec(clock_.toElapsedMs(record.timeMs), record.name);
  if (isExec || process.hasExitRecord() || process.identity != Tree::Identity::Confirmed) request(process.id);
}

double Reconciler::tracerCpuMs() const {
  const Tree::Process* const launcher = traced_ ? tree_.withPid(launcher_) : nullptr;
  if (launcher != nullptr) tracerCpuMs_ = readers_.at(launcher->id).cpu().totalMs;
  return tracerCpuMs_;
}

}  // namespace procscope
