#include "macos/source.h"

#include <algorithm>

#include "core/erase_if.h"

namespace procscope {

namespace {

constexpr double kLoadGapMs = 1000;
// Each frame of top needs a reading.
constexpr double kMachineLoadGapMs = 90;
constexpr double kZombiesGapMs = 1000;

void sortByAge(std::vector<Census::Row>& rows) {
  std::sort(rows.begin(), rows.end(), [](const Census::Row& a, const Census::Row& b) {
    return std::pair(a.entry.startUs, a.entry.pid) < std::pair(b.entry.startUs, b.entry.pid);
  });
}

}  // namespace

void MacSource::start() {
  const auto* const newborn = static_cast<const MacHeld*>(options_.newborn.get());
  hostsReaped_ = newborn ? newborn->hostsReaped : readUsage(ownPid(), features_.tickMs).value_or(Usage()).reaped;
  if (!census_.take(0)) throw Failure("ERR_SAMPLING_FAILED", "macOS will not list processes; a sandbox may forbid it");
  if (newborn != nullptr) add(newborn->first, true, 0);
  if (newborn == nullptr) admitTargets();
  admitNewcomers();
  settle(false, true);
  readSurroundings(true);
  if (options_.processEvents && !options_.snapshot) tracker_.gap("events-unavailable");
  started_ = true;
}

double MacSource::sample(bool last) {
  nowMs_ = clock_.nowMs();
  const bool thorough = std::exchange(hurries_, false) || last;
  removed_.clear();
  for (auto& [id, member] : members_) {
    if (thorough || id == command_ || member.process.isDue(nowMs_)) read(member, thorough);
  }
  settle(thorough, last);
  readSurroundings(thorough);
  return nowMs_;
}

ProcessRef MacSource::addRoot(HeldProcess& process) {
  const auto& held = static_cast<const MacHeld&>(process);
  const Entry& entry = held.first.entry;
  const auto isIt = [&](const Member& member) {
    return member.process.entry().pid == entry.pid && member.process.entry().startUs == entry.startUs;
  };
  for (const auto& [id, member] : removed_) {
    if (isIt(member)) return member.process.announced();
  }
  if (const Member* const holder = withPid(entry.pid)) return isIt(*holder) ? holder->process.announced() : nullptr;

  const double sinceMs = std::exchange(nowMs_, clock_.nowMs());
  const bool fromBirth = held.ageMs < nowMs_;
  const Member& root = add(held.first, fromBirth, fromBirth ? std::min(sinceMs, nowMs_ - held.ageMs) : nowMs_);
  admitChildren(census_.all());
  return root.process.announced();
}

bool MacSource::ended() const {
  if (command_ == kOutside) return !options_.isOpenEnded() && !showsAny();
  const auto command = members_.find(command_);
  return command == members_.end() || command->second.process.hasExited();
}

bool MacSource::showsAny() const {
  return std::any_of(members_.begin(), members_.end(),
                     [](const auto& entry) { return entry.second.process.isShown(); });
}

MacSource::Member* MacSource::withPid(Pid pid) {
  const auto found = byPid_.find(pid);
  return found == byPid_.end() ? nullptr : found->second;
}

// A parent is never younger than its child, so a younger owner of that pid is a stranger to it.
MacSource::Member* MacSource::parentOf(const Entry& entry) {
  Member* const parent = entry.ppid != entry.pid ? withPid(entry.ppid) : nullptr;
  return parent != nullptr && parent->process.entry().startUs <= entry.startUs ? parent : nullptr;
}

void MacSource::admitTargets() {
  std::vector<Census::Row> rows;
  for (const Pid pid : pidsOf(options_.target)) {
    const Read<Entry> entry = readEntry(pid);
    // A command that was spawned directly may be sudo by now, and its end must still be seen.
    const bool isCommand = entry && options_.command();
    if (!isCommand && readUsage(pid, features_.tickMs).failedWith(ReadError::Denied)) {
      tracker_.missing(pid, "ERR_ACCESS_DENIED");
    } else if (!isCommand && (!entry || entry->exited)) {
      tracker_.missing(pid, "ERR_NO_SUCH_PROCESS");
    } else {
      rows.push_back({*entry});
    }
  }
  admitRoots(std::move(rows));
}

void MacSource::admitNewcomers() {
  std::vector<Census::Row> rows = census_.takeNewcomers();
  if (options_.everything()) {
    eraseIf(rows, [this](const Census::Row& row) { return row.entry.pid == ownPid() && !options_.snapshot; });
    sortByAge(rows);
    for (const Census::Row& row : rows) admit(row);
    return;
  }
  admitChildren(std::move(rows));
  if (options_.named()) admitRoots(census_.findNamed(options_.named()->name, nowMs_));
}

// Oldest first, and each with its descendants, so that one that is below another gets its parent.
void MacSource::admitRoots(std::vector<Census::Row> rows) {
  sortByAge(rows);
  for (const Census::Row& row : rows) {
    if (admit(row)) admitChildren(census_.all());
  }
}

void MacSource::admitChildren(std::vector<Census::Row> rows) {
  sortByAge(rows);
  // A child can have the same start time as its parent, and a lower pid.
  for (bool admitted = true; std::exchange(admitted, false);) {
    for (const Census::Row& row : rows) admitted |= parentOf(row.entry) != nullptr && admit(row);
  }
}

// Returns whether it is a new member.
bool MacSource::admit(const Census::Row& row) {
  const Pid pid = row.entry.pid;
  if (withPid(pid) != nullptr) return false;
  // The entry comes last, and shows whose the others were.
  const Read<Usage> usage = readUsage(pid, features_.tickMs);
  std::optional<std::string> arguments = usage ? readArguments(pid) : std::nullopt;
  Read<Entry> entry = readEntry(pid);
  if (!entry || entry->startUs != row.entry.startUs || (!usage && !usage.failedWith(ReadError::Denied))) {
    if (row.isNew) census_.forget(pid);
    return false;
  }
  entry->exited &= !usage || usage->exited;
  const bool allAreNew = options_.snapshot || (!started_ && (options_.command() || options_.newborn));
  add({*entry, usage, std::move(arguments)}, row.isNew || allAreNew, row.isNew || allAreNew ? row.sinceMs : nowMs_);
  return true;
}

MacSource::Member& MacSource::add(MacProcess::FirstReading first, bool fromBirth, double sinceMs) {
  const Pid pid = first.entry.pid;
  const Member* const parent = parentOf(first.entry);
  const ProcessId id = ids_.open(), parentId = parent != nullptr ? parent->id : kOutside;
  accounts_.open(id, parentId, {first.usage && !fromBirth ? first.usage->reaped : CpuTime(), 0, false, sinceMs});
  const bool lacksBaseline = !first.usage && !fromBirth;
  Member made{id, parentId, MacProcess(features_, tracker_, std::move(first), fromBirth, sinceMs), lacksBaseline};
  Member& member = members_.emplace(id, std::move(made)).first->second;
  byPid_[pid] = &member;
  if (!started_ && options_.command() && pid == options_.command()->pid) command_ = id;
  noteReading(member);

  // A root can be found before its parent.
  if (parent != nullptr || options_.everything()) return member;
  for (auto& [otherId, other] : members_) {
    if (other.parent != kOutside || parentOf(other.process.entry()) != &member) continue;
    other.parent = id;
    accounts_.link(otherId, id);
  }
  return member;
}

void MacSource::read(Member& member, bool thorough) {
  member.process.read(nowMs_, thorough);
  if (member.process.presence() == MacProcess::Presence::Here) noteReading(member);
}

void MacSource::noteReading(Member& member) {
  MacProcess& process = member.process;
  const Entry& entry = process.entry();
  if (process.isDenied()) {
    tracker_.gap("other-users");
  } else if (!process.announced() && (process.fromBirth() || !process.hasExited())) {
    // A zombie from before the capture matters only to its parent's account.
    const bool isHeld = member.id == command_ && options_.command()->launcher != 0;
    const auto parent = members_.find(member.parent);
    process.announce(isHeld ? ownPid() : entry.ppid,
                     parent != members_.end() ? parent->second.process.announced() : nullptr, nowMs_,
                     isHeld ? &options_.command()->program : nullptr);
  }
  if (process.hasExited()) process.reportExit(nowMs_);
  if (process.isDenied()) return;

  const Usage& usage = *process.usage();
  if (process.hasJustExeced()) accounts_.read(member.id, {{}, 0, false, nowMs_});
  const bool hasReapedMore = usage.reaped.totalMs > accounts_.knownReaped(member.id).totalMs;
  if (hasReapedMore && !member.isAccountWrong && nowMs_ - member.accountCheckedAtMs >= kZombiesGapMs) {
    member.accountCheckedAtMs = nowMs_;
    member.isAccountWrong = ignoresChildren(entry.pid);
    if (member.isAccountWrong) tracker_.gap("unwaited");
  }
  accounts_.read(member.id, {usage.reaped, 0, usage.exited, nowMs_});
}

// Those that are still listed were not reaped by a parent that ended before the listing.
void MacSource::findAdopters() {
  for (auto& [id, member] : members_) {
    const auto parent = members_.find(member.parent);
    if (member.parent == kOutside || (parent != members_.end() && !parent->second.process.hasExited())) continue;
    const Read<Entry> entry = readEntry(member.process.entry().pid);
    // Only launchd adopts, unless a debugger lets go.
    const Pid ppid = entry ? entry->ppid : 1;
    const Member* const adopter = withPid(ppid);
    if (adopter != nullptr && adopter->id == member.parent) continue;
    member.parent = adopter != nullptr ? adopter->id : kOutside;
    if (!member.process.isShown()) continue;
    tracker_.orphan(member.process.announced(), ppid, adopter != nullptr ? adopter->process.announced() : nullptr);
  }
}

void MacSource::readSurroundings(bool thorough) {
  const bool isMachine = options_.everything() && !options_.snapshot;
  if (features_.load &&
      (isMachine ? thorough || nowMs_ - loadAtMs_ >= kMachineLoadGapMs : nowMs_ - loadAtMs_ >= kLoadGapMs)) {
    loadAtMs_ = nowMs_;
    if (const double idleMs = readIdleMs(); idleMs > 0) tracker_.load(nowMs_, idleMs);
  }
  if (nowMs_ - zombiesAtMs_ < kZombiesGapMs) return;
  zombiesAtMs_ = nowMs_;
  std::unordered_map<ProcessId, double> zombies;
  for (const auto& [id, member] : members_) {
    if (member.process.hasExited()) ++zombies[member.parent];
  }
  for (const auto& [id, member] : members_) {
    const auto count = zombies.find(id);
    if (!member.process.isShown()) continue;
    tracker_.note(member.process.announced(), &Resources::zombies, count != zombies.end() ? count->second : 0);
  }
}

}  // namespace procscope
