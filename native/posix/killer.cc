#include "posix/killer.h"

#include <algorithm>

#include "core/failure.h"

namespace procscope {

namespace {

constexpr int kMostReads = 3;
constexpr int kMostListings = 16;  // in one scan
constexpr double kPauseMs = 0.2;
// A thread stops once it gets a core. One in an uninterruptible sleep may never, as after vfork.
constexpr double kLongestStopMs = 500;
constexpr double kLongestSleepMs = 20;
constexpr double kLongestFreezeMs = 2000;

// Over 4 EB. Every Killer derives the same tag for a process, so two at once do not undo each other's.
std::uint64_t tagOf(std::uint64_t namespaceId, Pid pid, std::uint64_t start) {
  std::uint64_t digest = 0;
  for (const std::uint64_t part : {namespaceId, std::uint64_t{pid}, start}) {
    digest = (digest ^ part) * 0x9E3779B97F4A7C15;
    digest ^= digest >> 29;
  }
  return digest >> 2 | std::uint64_t{1} << 62;
}

Failure unreadable() { return {"ERR_SAMPLING_FAILED", "cannot read processes: descriptors or memory have run out"}; }

}  // namespace

PosixKiller::PosixKiller(std::unique_ptr<Control> control, std::vector<Seed> seeds)
    : control_(std::move(control)),
      namespaceId_(control_->namespaceId()),
      latestStart_(control_->startOfNewborn()),
      seeds_(std::move(seeds)) {
  const auto isHost = [&](const Seed& seed) { return seed.pid == control_->self(); };
  if (std::none_of(seeds_.begin(), seeds_.end(), isHost)) return;
  seeds_.erase(std::remove_if(seeds_.begin(), seeds_.end(), isHost), seeds_.end());
  // Start times are too coarse to tell what the host spawns just after the call.
  for (const Pid pid : control_->listProcesses()) presentAtCall_.insert(pid);
  if (presentAtCall_.empty()) throw unreadable();
}

bool PosixKiller::step(Step step) {
  if (!ancestors_) findAncestors();
  admitSeeds();
  bool waits = false;
  for (auto& [identity, member] : members_) {
    check(member);
    // One that we may not signal has the grace too, as it can end with the others.
    waits |= !member.gone && (step != Step::Force || !member.denied || member.isForced());
  }
  const std::size_t changesBefore = changes_;
  const bool whole = step == Step::Wait ? scan() : signalFrozen(step);
  const auto isReached = [](const auto& entry) { return entry.second.signalled.has_value(); };
  if (step == Step::Ask && std::none_of(members_.begin(), members_.end(), isReached)) {
    const auto isBeyondUs = [](const auto& entry) { return entry.second.gone || entry.second.denied; };
    return whole && std::all_of(members_.begin(), members_.end(), isBeyondUs);
  }
  // A member that ended during the scan may have left a child that the scan did not list.
  return whole && !waits && changes_ == changesBefore;
}

std::vector<Outcome> PosixKiller::outcomes() const {
  std::vector<Outcome> outcomes = refused_;
  for (const auto& [identity, member] : members_) {
    if (!member.gone) {
      outcomes.push_back({member.pid, member.name, member.denied ? Outcome::Denied : Outcome::Stuck});
    } else if (member.signalled) {
      outcomes.push_back({member.pid, member.name, *member.signalled});
    }
  }
  return outcomes;
}

// A process gains no ancestors. But when one ends during the walk, the way to those above it changes.
void PosixKiller::findAncestors() {
  const auto walk = [&] {
    std::set<Identity> line;
    for (Pid pid = control_->self(); pid != 0;) {
      const auto standing = read(pid);
      if (standing.failedWith(ReadError::Transient)) throw unreadable();
      if (!standing) line.insert({0, pid});
      if (!standing || !line.insert({standing->start, pid}).second) break;
      pid = standing->ppid;
    }
    return line;
  };
  std::set<Identity> line = walk();
  for (std::set<Identity> before; line != before;) before = std::exchange(line, walk());
  ancestors_ = std::move(line);
}

void PosixKiller::admitSeeds() {
  for (const Seed& seed : std::exchange(seeds_, {})) {
    auto standing = read(seed.pid);
    const bool exists = !standing && control_->exists(seed.pid);
    if (exists) standing = read(seed.pid);
    if (standing.failedWith(ReadError::Transient)) throw unreadable();
    if (!standing) {
      if (exists && control_->exists(seed.pid)) refused_.push_back({seed.pid, std::nullopt, Outcome::Denied});
    } else if (static_cast<double>(standing->start) > seed.start || standing->start > latestStart_) {
      continue;
    } else if (standing->isThread) {
      throw Failure("ERR_NOT_A_PROCESS", std::to_string(seed.pid) + " is a thread; use the pid of its process");
    } else if (isProtected(seed.pid, *standing)) {
      refused_.push_back({seed.pid, standing->name, Outcome::Protected});
    } else {
      admit(seed.pid, *standing);
    }
  }
}

bool PosixKiller::isProtected(Pid pid, const Standing& standing) const {
  return pid == 1 || ancestors_->count({standing.start, pid}) != 0;
}

// Whether it is a member that we do not have yet.
bool PosixKiller::belongs(Pid pid, const Standing& standing) {
  if (members_.count({standing.start, pid}) != 0 || standing.isThread || isProtected(pid, standing)) return false;
  if (tags_.count(standing.tag) != 0) return true;
  if (standing.ppid == control_->self()) return presentAtCall_.count(pid) != 0 && standing.start <= latestStart_;
  const auto found = byPid_.find(standing.ppid);
  if (found == byPid_.end()) return false;
  // The parent had that pid before `standing` was read. If it still has, it had it then.
  Member& parent = *found->second;
  if (parent.gone) return false;
  const Presence presence = check(parent);
  // Another member may have adopted the child since.
  if (presence == Presence::Gone) ++changes_;
  return presence == Presence::Here;
}

void PosixKiller::admit(Pid pid, const Standing& standing) {
  Member& member = members_[{standing.start, pid}];
  member.pid = pid;
  member.start = standing.start;
  member.name = standing.name;
  member.gone = standing.exited;
  byPid_[pid] = &member;
  ++changes_;
  if (freezing_) stop(member);
}

// Admits new members. Returns whether it saw every process that there was at some moment.
bool PosixKiller::scan() {
  const std::size_t failedBefore = failedReads_;
  std::unordered_set<Pid> seen;
  std::unordered_map<Pid, std::vector<Pid>> childrenOf;
  for (int listing = 0; listing < kMostListings; ++listing) {
    // The newest come first, as one that forks and exits over and over is soon gone.
    std::vector<Pid> queue = control_->listProcesses();
    if (queue.empty()) ++failedReads_;
    bool settled = true;
    while (!queue.empty()) {
      const Pid pid = queue.back();
      queue.pop_back();
      if (!seen.insert(pid).second) continue;
      const auto standing = read(pid);
      const bool vanished = standing.failedWith(ReadError::Absent) || (standing && standing->isVanishing);
      const bool isNew = !vanished && standing && belongs(pid, *standing);
      if (isNew) admit(pid, *standing);
      if (vanished) seen.erase(pid);
      if (standing && !vanished && !isNew) childrenOf[standing->ppid].push_back(pid);
      settled &= !vanished && !isNew;
      if (!vanished && !isNew && !(standing && standing->exited)) continue;
      // Its children that were read before it are members after all, or have another parent now.
      for (const Pid child : std::exchange(childrenOf[pid], {})) {
        seen.erase(child);
        queue.push_back(child);
      }
    }
    if (settled) return failedReads_ == failedBefore;
  }
  return false;
}

Read<Standing> PosixKiller::read(Pid pid) {
  for (int reads = 1;; ++reads) {
    Read<Standing> standing = control_->read(pid);
    if (!standing.failedWith(ReadError::Transient)) return standing;
    if (reads == kMostReads) {
      ++failedReads_;
      return standing;
    }
    control_->sleep(kPauseMs);
  }
}

PosixKiller::Presence PosixKiller::check(Member& member, Standing* seen) {
  if (member.gone) return Presence::Gone;
  auto standing = read(member.pid);
  if (standing.failedWith(ReadError::Absent) && control_->exists(member.pid)) {
    standing = read(member.pid);
    if (standing.failedWith(ReadError::Absent) && control_->exists(member.pid)) standing = ReadError::Denied;
  }
  if (standing.failedWith(ReadError::Transient)) return Presence::Unknown;
  if (standing.failedWith(ReadError::Denied)) {
    member.denied = true;
    return Presence::Hidden;
  }
  if (standing && seen != nullptr) *seen = *standing;
  member.gone = !standing || standing->start != member.start || standing->exited;
  if (member.gone) return Presence::Gone;
  member.name = standing->name;
  return Presence::Here;
}

bool PosixKiller::send(Member& member, Signal signal) {
  if (member.gone) return false;
  // It comes before the check, so it is of the process that passes the check.
  auto held = control_->hold(member.pid);
  Presence presence = check(member);
  if (presence == Presence::Unknown && held) {
    // It may have taken the last descriptor.
    held.reset();
    presence = check(member);
  }
  // What we stopped cannot have ended by itself, and must not stay stopped for want of a reading.
  if (presence == Presence::Gone || (presence != Presence::Here && signal != Signal::Continue)) return false;
  const Delivery delivery = control_->send(member.pid, held.get(), signal);
  member.gone = delivery == Delivery::Gone;
  if (signal != Signal::Continue) member.denied = delivery == Delivery::Denied;
  return delivery == Delivery::Sent;
}

void PosixKiller::stop(Member& member) {
  if (member.stopped || member.isForced() || !send(member, Signal::Stop)) return;
  member.stopped = true;
  stopping_.push_back(&member);
}

// A fork that is under way goes on after SIGSTOP, and its child is not listed until it is done.
void PosixKiller::awaitStop(const Member& member, double sinceMs) {
  for (;; control_->sleep(kPauseMs)) {
    const StopState motion = control_->readMotion(member.pid, member.start);
    if (motion == StopState::Stopped) return;
    const double longestMs = motion == StopState::Running ? kLongestStopMs : kLongestSleepMs;
    if (control_->monotonicMs() - sinceMs >= longestMs) return;
  }
}

void PosixKiller::tag(Member& member) {
  Standing standing;
  if (check(member, &standing) != Presence::Here || tags_.count(standing.tag) != 0) return;
  const std::uint64_t tag = tagOf(namespaceId_, member.pid, member.start);
  const auto before = standing.tag == tag ? tag : control_->swapTag(member.pid, tag);
  if (!before) return;
  // It is set by pid. A tag that may have reached the pid's next owner never counts.
  if (check(member, &standing) == Presence::Here) {
    tags_.insert(tag);
  } else if (standing.start != member.start && standing.tag == tag) {
    control_->swapTag(member.pid, *before);
  }
}

// Stops members until no more turn up. Returns whether that was reached.
bool PosixKiller::freeze() {
  freezing_ = true;
  for (const double untilMs = control_->monotonicMs() + kLongestFreezeMs;;) {
    const std::size_t failedBefore = failedReads_;
    for (auto& [identity, member] : members_) stop(member);
    const double sinceMs = control_->monotonicMs();
    for (Member* member : std::exchange(stopping_, {})) {
      awaitStop(*member, sinceMs);
      tag(*member);
    }
    const std::size_t changesBefore = changes_;
    const bool whole = scan() && changes_ == changesBefore;
    const bool failed = failedReads_ != failedBefore;
    if (whole && !failed) return true;
    if (control_->monotonicMs() < untilMs) continue;
    // To end a parent now could lose its children for good.
    if (failed) throw unreadable();
    return false;
  }
}

// Children come first here and in resume(): a group that loses its parent while one of it is stopped gets SIGHUP.
bool PosixKiller::signalFrozen(Step step) try {
  const bool whole = freeze();
  for (auto entry = members_.rbegin(); entry != members_.rend(); ++entry) {
    Member& member = entry->second;
    if (member.isForced() || !send(member, step == Step::Ask ? Signal::Chosen : Signal::Kill)) continue;
    member.signalled = step == Step::Ask ? Outcome::Asked : Outcome::Forced;
  }
  resume();
  return whole;
} catch (...) {
  resume();
  throw;
}

void PosixKiller::resume() {
  freezing_ = false;
  stopping_.clear();
  for (auto entry = members_.rbegin(); entry != members_.rend(); ++entry) {
    Member& member = entry->second;
    if (std::exchange(member.stopped, false) && !member.isForced()) send(member, Signal::Continue);
  }
}

}  // namespace procscope
