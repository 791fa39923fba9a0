#include "linux/tree/tree.h"

#include <algorithm>

namespace procscope {

const Tree::Process* Tree::withPid(Pid pid) const {
  const auto found = byPid_.find(pid);
  return found == byPid_.end() ? nullptr : found->second;
}

// A parent is never younger than its child, so a younger owner of that pid is a stranger to it.
const Tree::Process* Tree::parentOf(Pid ppid, std::optional<std::uint64_t> startTicks, ProcessId child) const {
  const Process* const parent = withPid(ppid);
  if (parent == nullptr || parent->id == child) return nullptr;
  return (parent->startTicks && startTicks ? parent->startTicks <= startTicks : parent->id < child) ? parent : nullptr;
}

std::vector<ProcessId> Tree::ids() const {
  std::vector<ProcessId> ids;
  ids.reserve(processes_.size());
  processes_.forEach([&](const Process& process) { ids.push_back(process.id); });
  std::sort(ids.begin(), ids.end());
  return ids;
}

bool Tree::isBirth(const PerfRecord& record) const {
  if (record.kind != PerfRecord::Kind::Fork || record.pid == record.ppid) return false;
  const Process* const holder = withPid(record.pid);
  return holder == nullptr || holder->hasRun;
}

bool Tree::owns(const Process& process, const Stat& stat) const {
  if (stat.isThread) return false;
  // The pid's next owner can be seen before its fork record, and start times are too coarse to tell the two apart.
  if (process.hasExitRecord() && !stat.exiting && !stat.hasRun()) return false;
  if (process.startTicks) return process.startTicks == stat.startTicks;
  const bool surelyAlive = !process.hasExitRecord() && process.identity == Identity::Confirmed;
  return surelyAlive || static_cast<double>(stat.startTicks) * tickMs_ <= process.forkMs;
}

Tree::Process& Tree::insert(Pid pid, Pid ppid) {
  const ProcessId id = ids_.open();
  Process& process = processes_.add(id);
  process.id = id;
  process.pid = pid;
  process.ppid = ppid;
  byPid_[pid] = &process;
  return process;
}

const Tree::Process& Tree::add(Pid pid, const Stat& stat) {
  const Process* const parent = parentOf(stat);
  Process& process = insert(pid, stat.ppid);
  process.startTicks = stat.startTicks;
  setParent(process, stat.ppid, parent);
  return process;
}

const Tree::Process& Tree::add(const PerfRecord& birth) {
  const Process* const maker = withPid(birth.ppid);
  Process& process = insert(birth.pid, birth.ppid);
  process.forkMs = birth.timeMs;
  if (maker == nullptr || maker->identity != Identity::Confirmed || maker->hasExitRecord()) {
    process.identity = Identity::Stray;
  }
  process.events = std::make_unique<ThreadEvents>();
  process.events->apply(birth, maker != nullptr ? maker->events.get() : nullptr);
  if (maker != nullptr) processes_.at(maker->id).children.insert(process.id);
  if (maker != nullptr && maker->events) maker->events->noteChild(birth.timeMs);
  return process;
}

Tree::Move Tree::apply(ProcessId id, const PerfRecord& record, bool takesParent) {
  Process& process = processes_.at(id);
  const bool isOwnFork = record.kind == PerfRecord::Kind::Fork && record.pid != record.ppid;
  process.hasRun |= !isOwnFork;
  if (isOwnFork && !process.events) {
    process.events = std::make_unique<ThreadEvents>();
    process.identity = Identity::Unconfirmed;
  }
  if (!process.events) return Move::None;
  const Process* const maker = withPid(record.ppid);
  process.events->apply(record, maker != nullptr ? maker->events.get() : nullptr);
  const bool namesParent = takesParent && record.kind == PerfRecord::Kind::Exit && record.ppid != record.pid &&
                           process.identity == Identity::Confirmed;
  return namesParent ? setParent(process, record.ppid, parentOf(record.ppid, process.startTicks, id)) : Move::None;
}

Tree::Move Tree::apply(ProcessId id, const Stat& stat) {
  Process& process = processes_.at(id);
  process.startTicks = stat.startTicks;
  process.exited = stat.exited();
  process.hasRun |= stat.hasRun() || stat.exiting || stat.kernelThread;
  process.identity = Identity::Confirmed;
  return setParent(process, stat.ppid, parentOf(stat.ppid, stat.startTicks, id));
}

Tree::Move Tree::setParent(Process& child, Pid ppid, const Process* parent) {
  const ProcessId parentId = parent != nullptr ? parent->id : kOutside;
  if (child.parent == parentId && child.ppid == ppid) return Move::None;
  const Process* const before = withPid(child.ppid);
  const bool madeItForAnother =
      !child.parent && before != nullptr && before->id < child.id && before->events && !before->hasExitRecord();
  unlist(child);
  child.parent = parentId;
  if (parent != nullptr) processes_.at(parentId).children.insert(child.id);
  if (std::exchange(child.ppid, ppid) == ppid) return Move::None;
  return madeItForAnother ? Move::WrongGuess : Move::Adopted;
}

void Tree::unlist(const Process& child) {
  if (const auto parent = byPid_.find(child.ppid); parent != byPid_.end()) parent->second->children.erase(child.id);
}

void Tree::remove(ProcessId id) {
  const Process& process = processes_.at(id);
  for (const ProcessId child : process.children) processes_.at(child).parent.reset();
  unlist(process);
  byPid_.erase(process.pid);
  processes_.remove(id);
  ids_.close(id);
}

std::vector<ProcessId> Tree::linkRoots() {
  std::vector<ProcessId> linked;
  for (const ProcessId id : ids()) {
    Process& process = processes_.at(id);
    const Process* const parent = process.parent == kOutside ? parentOf(process.ppid, process.startTicks, id) : nullptr;
    if (parent == nullptr) continue;
    setParent(process, process.ppid, parent);
    linked.push_back(id);
  }
  return linked;
}

void Tree::attachEvents(ProcessId id, Pid tid, double timeMs) {
  Process& process = processes_.at(id);
  if (!process.events) process.events = std::make_unique<ThreadEvents>();
  process.events->attach(tid, timeMs);
}

void Tree::noteLostRecords() {
  processes_.forEach([](Process& process) { process.identity = std::max(process.identity, Identity::Unconfirmed); });
}

}  // namespace procscope
