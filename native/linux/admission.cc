#include "linux/admission.h"

#include <algorithm>

namespace procscope {

Admission::Admission(Kernel& kernel, const Options& options, const Tree& tree, Discovery& discovery,
                     Reconciler& reconciler, Origins& origins)
    : kernel_(kernel),
      options_(options),
      tree_(tree),
      discovery_(discovery),
      reconciler_(reconciler),
      origins_(origins) {
  // This thread is as old as the capture, and its start time is in the units, and the time namespace, of all others.
  if (const auto own = kernel.readStat(kernel.features.self, kernel.ownTid())) startTicks_ = own->startTicks;
}

void Admission::addRoots(const std::vector<Pid>& pids, const Search& search) {
  const std::vector<Pid> added = add(pids, true, search);
  if (!options_.everything()) addChildren({discovery_.searchBelow(added)}, search);
}

const Tree::Process* Admission::addRoot(const LinuxHeld& held, const Search& search) {
  const PidReading& reading = held.reading;
  const auto isThere = [&] {
    const Tree::Process* const holder = tree_.withPid(reading.pid);
    return holder != nullptr && holder->startTicks.value_or(reading.stat->startTicks) == reading.stat->startTicks;
  };
  reconciler_.drainEvents(search.nowMs);
  if (!isThere()) checkHolders({reading.pid}, search.nowMs);
  if (tree_.withPid(reading.pid) == nullptr) reconciler_.add(reading, arrivalOf(reading, search), search.nowMs);
  if (!isThere()) return nullptr;

  const ProcessId id = tree_.withPid(reading.pid)->id;
  origins_.noteRoot(id, held);
  // Its first descendants may have been taken for strangers.
  const bool isYoung = reconciler_.reader(id).fromBirth();
  if (!tree_.at(id).events) addChildren(discovery_.searchSince(reading.pid, isYoung), search);
  return tree_.find(id);
}

void Admission::addChildren(Discovery::Finds finds, const Search& search) {
  while (!finds.pids.empty()) {
    const std::vector<Pid> added = add(finds.pids, false, search);
    finds.pids = finds.areAll ? std::vector<Pid>() : discovery_.searchBelow(added);
  }
}

// Returns those that it added.
std::vector<Pid> Admission::add(const std::vector<Pid>& pids, bool asRoots, const Search& search) {
  checkHolders(pids, search.nowMs);
  Batch batch = read(pids, asRoots);
  // What events have announced must not be taken for an unknown process.
  if (!batch.readings.empty()) reconciler_.drainEvents(search.nowMs);

  std::vector<Pid> added;
  std::vector<Pid> pending = batch.oldestFirst;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const Pid pid = pending[i];
    const auto reading = batch.readings.find(pid);
    if (reading == batch.readings.end() || tree_.withPid(pid) != nullptr) continue;
    const Verdict verdict =
        reconciler_.wentToStranger(pid) ? Verdict::Undecided : judge(reading->second, batch, asRoots);
    const bool mayBeOrphan = verdict == Verdict::Stranger && !asRoots;
    const auto origin = mayBeOrphan ? origins_.find(pid, *reading->second.stat) : std::nullopt;
    if (verdict == Verdict::Stranger && !origin) continue;
    if (verdict != Verdict::Undecided) {
      Reconciler::Arrival arrival = arrivalOf(reading->second, search);
      if (origin) arrival.origin = {origin->id, origin->tracked};
      reconciler_.add(reading->second, arrival, search.nowMs);
      if (origin) origins_.noteHeir(tree_.newestId(), origin->mark);
      added.push_back(pid);
    } else {
      discovery_.retry(pid);
      batch.undecided.insert(pid);
    }
    batch.readings.erase(reading);
    // Start times are coarse, so a child may have come before its parent.
    const auto children = batch.byParent.equal_range(pid);
    for (auto child = children.first; child != children.second; ++child) pending.push_back(child->second);
  }
  return added;
}

// One that had the pid before may have gone unnoticed, unless its events would have told.
void Admission::checkHolders(const std::vector<Pid>& pids, double nowMs) {
  bool any = false;
  for (const Pid pid : pids) {
    const Tree::Process* const holder = tree_.withPid(pid);
    if (holder == nullptr || (holder->events && !holder->hasExitRecord())) continue;
    reconciler_.request(holder->id);
    any = true;
  }
  if (any) reconciler_.reconcile(nowMs);
}

Admission::Batch Admission::read(const std::vector<Pid>& pids, bool asRoots) {
  Batch batch;
  for (const Pid pid : pids) {
    if (tree_.withPid(pid) != nullptr || batch.readings.count(pid) != 0) continue;
    PidReading reading = readNewPid(kernel_, pid);
    // As when the host has run out of descriptors.
    if (reading.stat.failedWith(ReadError::Transient) && batch.undecided.insert(pid).second) discovery_.retry(pid);
    // With hidepid=2, one of our own user's can look gone. The next poll drops it if its clock has gone too.
    const bool mayBeHidden = reading.stat.failedWith(ReadError::Absent) && kernel_.features.cpuClock;
    if (mayBeHidden || kernel_.isHidden(pid, reading.stat)) discovery_.retryHidden(pid);
    if (!reading.stat) continue;
    // A traced child can look as if it has run before its fork record has come.
    if (reconciler_.isTraced() && reconciler_.events() == Reconciler::Events::Complete &&
        tree_.parentOf(*reading.stat) != nullptr && kernel_.readStatus(pid, 0).tracerPid != 0) {
      if (batch.undecided.insert(pid).second) discovery_.retry(pid);
      continue;
    }
    batch.oldestFirst.push_back(pid);
    batch.byParent.emplace(reading.stat->ppid, pid);
    batch.readings.emplace(pid, std::move(reading));
  }
  const auto age = [&](Pid pid) { return std::pair(batch.readings.at(pid).stat->startTicks, pid); };
  std::sort(batch.oldestFirst.begin(), batch.oldestFirst.end(), [&](Pid a, Pid b) { return age(a) < age(b); });

  for (const auto& [ppid, child] : batch.byParent) {
    const bool mayBeParent = tree_.withPid(ppid) != nullptr || batch.readings.count(ppid) != 0;
    if (!asRoots && mayBeParent && batch.parents.count(ppid) == 0) batch.parents.emplace(ppid, kernel_.readStat(ppid));
  }
  return batch;
}

Admission::Verdict Admission::judge(const PidReading& reading, const Batch& batch, bool asRoot) const {
  const Stat& stat = *reading.stat;
  // Its fork record may be about to come.
  const bool isEarly = !stat.hasRun() && reconciler_.events() == Reconciler::Events::Complete;
  if (options_.everything()) return isEarly ? Verdict::Undecided : Verdict::Belongs;
  if (asRoot) return !stat.exited() || options_.command() ? Verdict::Belongs : Verdict::Stranger;
  const Tree::Process* const parent = tree_.parentOf(stat);
  if (parent == nullptr) return batch.undecided.count(stat.ppid) != 0 ? Verdict::Undecided : Verdict::Stranger;
  if (isEarly) return Verdict::Undecided;
  const auto later = batch.parents.find(stat.ppid);
  if (later == batch.parents.end()) return Verdict::Undecided;
  const Read<Stat>& own = later->second;
  const bool isStillThere = own ? parent->startTicks && tree_.owns(*parent, *own) : kernel_.isHidden(stat.ppid, own);
  return isStillThere ? Verdict::Belongs : Verdict::Undecided;
}

Reconciler::Arrival Admission::arrivalOf(const PidReading& reading, const Search& search) const {
  const std::uint64_t startTicks = reading.stat->startTicks;
  const bool isNew = search.previousMs && startTicks >= startTicks_.value_or(0);
  // One that is found late has been using CPU time since its birth.
  const double bornMs = static_cast<double>(startTicks - startTicks_.value_or(startTicks)) * kernel_.features.tickMs;
  const double previousMs = search.previousMs.value_or(0);

  const Command* const command = options_.command();
  const bool isCommand = command && !search.previousMs && reading.pid == command->pid;
  const bool allAreNew = command != nullptr || (options_.newborn && startTicks >= newbornTicks());
  return {isNew || allAreNew, isNew ? std::min(previousMs, bornMs) : previousMs, isCommand,
          isCommand && command->launcher != 0 ? &command->program : nullptr};
}

}  // namespace procscope
