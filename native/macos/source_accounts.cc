// The MacSource's work on those that have gone. The rest is in source.cc.
#include <algorithm>

#include "macos/source.h"

namespace procscope {

namespace {

// Each round can find exits that call for another.
constexpr int kMostRounds = 4;

}  // namespace

void MacSource::settle(bool thorough, bool last) {
  const auto readAgain = [this](const std::vector<ProcessId>& ids) {
    for (const ProcessId id : ids) {
      if (const auto member = members_.find(id); member != members_.end()) read(member->second, false);
    }
  };
  const auto isSilent = [this](ProcessId id) {
    const auto member = members_.find(id);
    return member != members_.end() && member->second.process.presence() != MacProcess::Presence::Here;
  };
  for (int round = 1;; ++round) {
    std::vector<ProcessId> expecting = accounts_.takeExpecting();
    std::sort(expecting.begin(), expecting.end());
    expecting.erase(std::unique(expecting.begin(), expecting.end()), expecting.end());
    readAgain(expecting);

    // A descendant that was reaped before a balance was read must be found gone first, or it would be counted again.
    // A listing is not enough, as a zombie leaves it only after its parent has its time. A reading waits for that.
    std::vector<Accounts::Balance> balances = accounts_.unsettled();
    const std::vector<ProcessId> contributors = accounts_.contributors(balances);
    readAgain(contributors);
    const std::size_t removedBefore = removed_.size();
    if (!removeGone() || std::any_of(contributors.begin(), contributors.end(), isSilent)) balances.clear();
    findAdopters();
    admitNewcomers();

    const bool isOpen = removed_.size() > removedBefore || !accounts_.unsettled().empty();
    const bool again = (thorough || last) && isOpen && round < kMostRounds;
    report(accounts_.settle(balances, last && !again));
    if (!again) return;
  }
}

// Returns whether it could list.
bool MacSource::removeGone() {
  // What the host has reaped is of use only if it did not change during the listing.
  const CpuTime before = hostsReaped_;
  const auto readHostsReaped = [this] { return readUsage(ownPid(), features_.tickMs).value_or(Usage()).reaped; };
  bool isSteady = false;
  hostsReaped_ = readHostsReaped();
  for (int round = 0; !isSteady && round < kMostRounds; ++round) {
    if (!census_.take(nowMs_)) return false;
    const double earlierMs = std::exchange(hostsReaped_, readHostsReaped()).totalMs;
    isSteady = hostsReaped_.totalMs == earlierMs;
  }

  std::vector<Member*> others, ownChildren;
  // Children come first, as their time may be in their parents'.
  for (auto entry = members_.rbegin(); entry != members_.rend(); ++entry) {
    const MacProcess& process = entry->second.process;
    const bool isReplaced = process.presence() == MacProcess::Presence::Replaced;
    if (isReplaced) census_.forget(process.entry().pid);
    if (!isReplaced && census_.lists(process.entry().pid)) continue;
    (process.entry().ppid == ownPid() && process.announced() ? ownChildren : others).push_back(&entry->second);
  }
  for (Member* member : others) remove(*member, {member->parent, member->process.cpu()});
  removeOwnChildren(ownChildren, isSteady ? std::optional(hostsReaped_.beyond(before)) : std::nullopt);
  return true;
}

// Node reaps its children at once, so their zombies are seldom seen. They share what the host's account has gained.
void MacSource::removeOwnChildren(const std::vector<Member*>& gone, const std::optional<CpuTime>& gain) {
  const auto knownOf = [this](const Member& member) { return member.process.cpu() + accounts_.knownReaped(member.id); };
  const auto hadChildren = [this](const Member& member) { return accounts_.knownReaped(member.id).totalMs > 0; };
  const auto mostMsOf = [&](const Member& member) {
    const MacProcess& process = member.process;
    const double cores = features_.processors;
    const double unreadMs = nowMs_ - process.cpuAtMs() + 2 * MacFeatures::kClockStepMs;
    return process.hasExited() ? 0 : unreadMs * (hadChildren(member) ? cores : std::fmin(process.threadCount(), cores));
  };
  CpuTime known;
  double ownMs = 0, mostMs = 0;
  for (const Member* member : gone) {
    known += knownOf(*member);
    ownMs += member->process.cpu().totalMs;
    mostMs += mostMsOf(*member);
  }
  // If it is too much, the host has also reaped children that are not in the tree.
  const CpuTime more = gain.value_or(CpuTime()).beyond(known);
  const bool isTheirs = gain && gain->totalMs >= ownMs - 1 && more.totalMs <= mostMs;

  for (Member* member : gone) {
    Accounts::Ending ending{member->parent, member->process.cpu()};
    if (isTheirs && !member->process.hasExited()) {
      const double share = mostMsOf(*member) / mostMs;
      ending.whole = knownOf(*member) + CpuTime{share * more.totalMs, share * more.userMs, share * more.kernelMs};
      ending.readMs = member->process.cpuAtMs();
      // Otherwise the rest may be its children's, and is told as that.
      if (!hadChildren(*member)) ending.mostMs = ending.likelyMs = ending.whole->totalMs;
    }
    if (!isTheirs && !member->process.hasExited()) tracker_.gap("last-moments");
    remove(*member, ending);
  }
}

void MacSource::remove(Member& member, const Accounts::Ending& ending) {
  const auto parent = members_.find(member.parent);
  // All that another user's process has used since its birth is about to turn up there.
  const bool bringsOldTime = !member.process.usage() && !member.process.fromBirth();
  if (parent != members_.end() && bringsOldTime) parent->second.isAccountWrong = true;
  accounts_.close(member.id, ending);
  ids_.close(member.id);
  byPid_.erase(member.process.entry().pid);
  removed_.insert(members_.extract(member.id));
}

void MacSource::report(const Credits& credits) {
  // What was reaped while the tree was being found is mostly from before the capture, unless all of it is new.
  const bool keepsSurplus = started_ || options_.command() || options_.newborn;
  for (const auto& [id, cpu, sinceMs] : credits.unattributed) {
    const auto& holder = members_.count(id) != 0 ? members_ : removed_;
    const auto parent = holder.find(id);
    if (!keepsSurplus || (parent != holder.end() && parent->second.isAccountWrong)) continue;
    tracker_.addUnattributed(cpu, sinceMs, parent != holder.end() ? parent->second.process.announced() : nullptr);
  }
  for (auto& [id, member] : removed_) {
    const auto credit = credits.ended.find(id);
    member.process.reportExit(nowMs_, credit != credits.ended.end() ? credit->second : Credits::Ended());
  }
}

}  // namespace procscope
