#include "linux/admission.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace procscope {

Admission::Admission(Kernel& kernel, const Options& options, const Tree& tree, Discovery& discovery,
                     Reconciler& reconciler)
    : kernel_(kernel), options_(options), tree_(tree), discovery_(discovery), reconciler_(reconciler) {
  // This thread is as old as the capture, and its start time is in the units, and the time namespace, of all others.
  if (const auto own = kernel.readStat(kernel.features.self, kernel.ownTid())) startTicks_ = own->startTicks;
}

void Admission::addRoots(const std::vector<Pid>& pids, const Search& search) {
  addChildren({discovery_.searchBelow(add(pids, true, search))}, search);
}

void Admission::addChildren(Discovery::Finds finds, const Search& search) {
  while (!finds.pids.empty()) {
    const std::vector<Pid> added = add(finds.pids, false, search);
    finds.pids = finds.areAll ? std::vector<Pid>() : discovery_.searchBelow(added);
  }
}

// Returns those that it added.
std::vector<Pid> Admission::add(const std::vector<Pid>& pids, bool asRoots, const Search& search) {
  std::vector<Sighting> sightings = sightNew(pids, search.nowMs);
  if (sightings.empty()) return {};

  // A parent's pid could have had a new owner by then, so each is read after its children.
  std::unordered_set<Pid> sighted;
  for (const Sighting& sighting : sightings) sighted.insert(sighting.pid);
  std::unordered_map<Pid, Read<Stat>> parents;
  std::unordered_multimap<Pid, Sighting*> byParent;
  for (Sighting& sighting : sightings) {
    const Pid ppid = sighting.stat->ppid;
    byParent.emplace(ppid, &sighting);
    const bool mayBeParent = !asRoots && (tree_.withPid(ppid) != nullptr || sighted.count(ppid) != 0);
    if (mayBeParent && parents.count(ppid) == 0) parents.emplace(ppid, kernel_.readStat(ppid));
  }
  // What events have announced must not be taken for an unknown process.
  reconciler_.drainEvents(search.nowMs);

  const auto belongs = [&](const Sighting& sighting) {
    if (asRoots) return !sighting.stat->exited() || options_.command();
    const Tree::Process* const parent = tree_.parentOf(*sighting.stat);
    if (parent == nullptr) return false;
    const auto stat = parents.find(parent->pid);
    if (stat != parents.end() && stat->second && tree_.owns(*parent, *stat->second)) return true;
    reconciler_.request(parent->id);
    discovery_.retry(sighting.pid);
    return false;
  };
  // Oldest first. Start times are coarse, so a child is tried again once its parent is in.
  std::vector<Sighting*> pending;
  for (Sighting& sighting : sightings) pending.push_back(&sighting);
  std::sort(pending.begin(), pending.end(), [](const Sighting* a, const Sighting* b) {
    return std::tie(a->stat->startTicks, a->pid) < std::tie(b->stat->startTicks, b->pid);
  });
  std::vector<Pid> added;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const Sighting& sighting = *pending[i];
    if (sighted.count(sighting.pid) == 0 || tree_.withPid(sighting.pid) != nullptr || !belongs(sighting)) continue;
    sighted.erase(sighting.pid);
    reconciler_.add(sighting, arrivalOf(sighting, search), search.nowMs);
    added.push_back(sighting.pid);
    const auto children = byParent.equal_range(sighting.pid);
    for (auto child = children.first; child != children.second; ++child) pending.push_back(child->second);
  }
  return added;
}

std::vector<Sighting> Admission::sightNew(const std::vector<Pid>& pids, double nowMs) {
  // One that had the pid before may have gone unnoticed, unless its events would have told.
  bool anyHolder = false;
  for (const Pid pid : pids) {
    const Tree::Process* const holder = tree_.withPid(pid);
    if (holder == nullptr || (holder->events && !holder->hasExitRecord())) continue;
    reconciler_.request(holder->id);
    anyHolder = true;
  }
  if (anyHolder) reconciler_.reconcile(nowMs);

  std::vector<Sighting> sightings;
  for (const Pid pid : pids) {
    if (tree_.withPid(pid) != nullptr) continue;
    Sighting sighting = sight(kernel_, pid);
    // As when the host has run out of descriptors.
    if (sighting.stat.failedWith(ReadError::Transient)) discovery_.retry(pid);
    if (sighting.stat) sightings.push_back(std::move(sighting));
  }
  return sightings;
}

Reconciler::Arrival Admission::arrivalOf(const Sighting& sighting, const Search& search) const {
  const std::uint64_t startTicks = sighting.stat->startTicks;
  const bool isNew = search.previousMs && startTicks >= startTicks_.value_or(0);
  // One that is found late has been using CPU time since its birth.
  const double bornMs = static_cast<double>(startTicks - startTicks_.value_or(startTicks)) * kernel_.features.tickMs;
  const double previousMs = search.previousMs.value_or(0);

  const Command* const command = options_.command();
  const bool isCommand = command && !search.previousMs && sighting.pid == command->pid;
  return {isNew || command != nullptr, isNew ? std::min(previousMs, bornMs) : previousMs, isCommand,
          isCommand && command->launcher != 0 ? &command->program : nullptr};
}

}  // namespace procscope
