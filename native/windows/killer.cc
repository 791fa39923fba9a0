#include "windows/killer.h"

namespace procscope {

namespace {

constexpr Pid kSystemPid = 4;

std::uint64_t createTimeOf(const ProcessHandle& handle) {
  return handle.times().value_or(TimedHandle::Times()).createTime;
}

}  // namespace

WindowsKiller::WindowsKiller(System& system, SharedSnapshot& snapshots, const std::vector<Seed>& seeds)
    : system_(system), snapshots_(snapshots) {
  for (Seed seed : seeds) {
    if (seed.pid != system_.ownPid()) {
      auto handle = system_.openProcess(seed.pid);
      if (handle ? handle->exitCode().has_value() : !system_.hasProcess(seed.pid)) continue;
      // The clock can be a step behind create times.
      if (!handle) seed.start = std::min(seed.start, static_cast<double>(system_.now()) + kClockStepMs * 1e4);
      seeds_.push_back({seed, std::move(handle)});
      continue;
    }
    const Table table = readTable();
    for (const auto& [pid, row] : table) {
      // The host would lose its console with conhost.exe.
      if (row.ppid != seed.pid || system_.foldCase(row.name) == "conhost.exe") continue;
      if (row.createTime < table.at(seed.pid).createTime) continue;
      seeds_.push_back({{pid, static_cast<double>(row.createTime)}, system_.openProcess(pid)});
    }
  }
}

bool WindowsKiller::step(Step) {
  // Before the snapshot, which then has all the children of those that are gone.
  for (Member& member : members_) member.gone |= member.handle && member.handle->exitCode();
  const std::size_t known = members_.size();
  const Table table = readTable();
  if (protected_.empty()) findAncestors(table);
  admitSeeds(table);

  std::multimap<Pid, Pid> children;
  for (const auto& [pid, row] : table) children.emplace(row.ppid, pid);
  for (std::size_t next = 0; next < members_.size(); ++next) {
    const Pid pid = members_[next].pid;
    const std::uint64_t createTime = members_[next].createTime;
    // Without a handle, its pid is known to be its own only while a snapshot shows it.
    if (!members_[next].handle && (table.count(pid) == 0 || table.at(pid).createTime != createTime)) {
      members_[next].gone = true;
      continue;
    }
    for (auto [child, end] = children.equal_range(pid); child != end; ++child) {
      const Row& row = table.at(child->second);
      if (row.createTime >= createTime) admit(child->second, row);
    }
  }

  return members_.size() == known && std::all_of(members_.begin(), members_.end(),
                                                 [](const Member& member) { return member.gone || member.denied; });
}

std::vector<Outcome> WindowsKiller::outcomes() const {
  std::vector<Outcome> outcomes = refused_;
  for (const Member& member : members_) {
    if (!member.gone) {
      outcomes.push_back({member.pid, member.name, member.denied ? Outcome::Denied : Outcome::Stuck});
    } else if (member.terminated) {
      outcomes.push_back({member.pid, member.name, Outcome::Forced});
    }
  }
  return outcomes;
}

WindowsKiller::Table WindowsKiller::readTable() {
  Table table;
  snapshots_.read({0, 0, 0}, [&](const Snapshot& snapshot, double) {
    for (const ProcessEntry& entry : snapshot.processes())
      table[entry.pid()] = {entry.ppid(), entry.createTime(), snapshot.name(entry)};
  });
  return table;
}

void WindowsKiller::findAncestors(const Table& table) {
  if (table.count(kSystemPid) != 0) protected_.emplace(kSystemPid, table.at(kSystemPid).createTime);
  for (auto child = table.find(system_.ownPid()); child != table.end();) {
    if (!protected_.emplace(child->first, child->second.createTime).second) return;
    const auto parent = table.find(child->second.ppid);
    if (parent == table.end() || parent->second.createTime > child->second.createTime) return;
    child = parent;
  }
}

void WindowsKiller::admitSeeds(const Table& table) {
  for (HeldSeed& held : std::exchange(seeds_, {})) {
    const Pid pid = held.seed.pid;
    const auto listed = table.find(pid);
    if (listed == table.end() && !held.handle) continue;
    // One that has ended since the call may have left children.
    const Row row = listed != table.end() ? listed->second : Row{0, createTimeOf(*held.handle), ""};
    if (row.createTime == 0 && listed == table.end()) continue;
    if (static_cast<double>(row.createTime) > held.seed.start) continue;
    if (protected_.count({pid, row.createTime}) != 0) refused_.push_back({pid, row.name, Outcome::Protected});
    admit(pid, row);
  }
}

// Terminates it too, so parents end before they can replace a child.
void WindowsKiller::admit(Pid pid, const Row& row) {
  if (protected_.count({pid, row.createTime}) != 0 || !known_.emplace(pid, row.createTime).second) return;
  Member member{pid, row.createTime, row.name, system_.openProcess(pid)};
  if (member.handle && createTimeOf(*member.handle) != row.createTime) member.handle.reset();
  if (!member.handle) {
    // The next snapshot shows whether it has gone instead.
    member.denied = true;
  } else if (!member.handle->exitCode()) {
    member.terminated = system_.terminate(pid);
    member.denied = !member.terminated;
  }
  members_.push_back(std::move(member));
}

}  // namespace procscope
