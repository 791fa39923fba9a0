// The Reconciler's work on events that cover the whole machine, most of whose records are strangers'.
//
// A member has `events` only while the records with its pid are known to be its own: from its fork record, or from a
// reading of its stat, until the pid's next fork record or a loss. All other records are dropped.
#include "linux/reconciler.h"

namespace procscope {

bool Reconciler::drainMachineEvents(double nowMs) {
  wentToStrangers_.clear();
  if (!kernel_.drainEvents(records_)) {
    noteGap("events-lost");
    for (const ProcessId id : tree_.ids()) tree_.dropEvents(id);
    doubtIdentities();
    return false;
  }
  bool readingsStand = true;
  for (auto record = records_.cbegin(); record != records_.cend(); ++record) {
    const Tree::Process* const holder = tree_.withPid(record->pid);
    if (!tree_.isBirth(*record)) {
      if (holder != nullptr && holder->events) apply(*holder, *record);
      continue;
    }
    if (holder != nullptr) remove(*holder, nowMs);
    readingsStand &= holder == nullptr;
    const Tree::Process* const maker = tree_.withPid(record->ppid);
    if (reach_ == Reach::Everything || (maker != nullptr && maker->events)) {
      addForked(record, nowMs);
      continue;
    }
    if (maker != nullptr) noteMissed();
    if (holder != nullptr) wentToStrangers_.insert(record->pid);
  }
  return readingsStand;
}

// Its stat has been applied, and the events were drained after that was read. A thread that is ending may have sent
// its last record already.
void Reconciler::claimEvents(const Tree::Process& process) {
  if (process.events || process.exited || !reader(process.id).tracked()) return;
  const std::size_t shortages = kernel_.shortages();
  std::vector<Pid> live;
  for (const Pid tid : kernel_.listThreads(process.pid)) {
    const auto stat = kernel_.readStat(process.pid, tid);
    if (stat && !stat->isEnding()) live.push_back(tid);
  }
  if (kernel_.shortages() != shortages) return;
  for (const Pid tid : live) tree_.attachEvents(process.id, tid, 0);
}

// Where any stranger can become a root, polling is how that is found, and the capture has said so from its start.
void Reconciler::noteMissed() {
  const bool isStarting = reach_ != Reach::Threads && events_ == Events::Attaching;
  if (reach_ != Reach::OpenTree && !isStarting) noteGap("events-missed");
}

}  // namespace procscope
