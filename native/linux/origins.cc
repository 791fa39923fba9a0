#include "linux/origins.h"

namespace procscope {

namespace {
// Any other mark is the inode of a socket.
constexpr std::uint64_t kSessionMark = 1ULL << 63;
}  // namespace

void Origins::noteRoot(ProcessId id, const LinuxHeld& held) {
  if (held.reading.stat->session == held.reading.pid) noteHeir(id, kSessionMark | held.reading.pid);
  for (const std::uint64_t inode : held.streams) noteHeir(id, inode);
}

void Origins::noteHeir(ProcessId id, std::uint64_t mark) {
  if (tree_.find(id) == nullptr) return;
  byMark_.emplace(mark, Origin{id, reconciler_.reader(id).announced(), mark});
  if (mark < kSessionMark) ++streamCount_;
}

void Origins::age() {
  const std::pair now(tree_.newestId(), tree_.size());
  const bool isSameTree = std::exchange(agedTree_, now) == now;
  if (!std::exchange(anyHasGone_, false) && isSameTree) return;
  for (auto entry = byMark_.begin(); entry != byMark_.end();) {
    Origin& origin = entry->second;
    const bool hasGone = tree_.find(origin.id) == nullptr;
    const bool expires = hasGone && --origin.searchesLeft < 0;
    anyHasGone_ |= hasGone && !expires;
    if (expires && origin.mark < kSessionMark) --streamCount_;
    entry = expires ? byMark_.erase(entry) : std::next(entry);
  }
}

std::optional<Origins::Origin> Origins::find(Pid pid, const Stat& stat) {
  if (auto origin = findBySession(stat)) return origin;
  if (streamCount_ == 0) return std::nullopt;
  for (const std::uint64_t inode : kernel_.readStreams(pid)) {
    const auto found = byMark_.find(inode);
    if (found != byMark_.end()) return found->second;
  }
  return std::nullopt;
}

// A session is never joined, only inherited, and the pid of its leader is not given out while it lasts.
std::optional<Origins::Origin> Origins::findBySession(const Stat& stat) {
  const Tree::Process* const leader = tree_.withPid(stat.session);
  const auto marked = byMark_.find(kSessionMark | stat.session);
  if (leader != nullptr ? leader->startTicks > stat.startTicks : marked == byMark_.end()) return std::nullopt;
  // The member may have ended, and a stranger have started a session under its pid.
  const auto owner = kernel_.readStat(stat.session);
  if (owner ? leader == nullptr || !tree_.owns(*leader, *owner) : !owner.failedWith(ReadError::Absent))
    return std::nullopt;
  // The child of an orphan from before the capture stays outside with it.
  const auto parent = kernel_.readStat(stat.ppid);
  if (parent && parent->session == stat.session) return std::nullopt;
  if (leader == nullptr) return marked->second;
  return Origin{leader->id, reconciler_.reader(leader->id).announced(), kSessionMark | stat.session};
}

}  // namespace procscope
