#include "core/accounts.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace procscope {

namespace {

// The events' count includes time that a hypervisor stole. This share of it is credited only from a surplus, so that
// the system's own account decides.
constexpr double kMostStolen = 0.05;

bool isAny(const CpuTime& time) { return time.totalMs + time.userMs + time.kernelMs > 0.001; }

}  // namespace

void Accounts::open(ProcessId id, std::optional<ProcessId> ancestor, const Reading& first) {
  Account& account = accounts_.add(id);
  account.id = id;
  account.reading = first;
  account.counted = first.reaped;
  setAncestor(account, accounts_.find(ancestor.value_or(kOutside)));
  if (!ancestor || strays_.count(*ancestor) != 0) strays_.insert(id);
}

void Accounts::link(ProcessId id, ProcessId parent) {
  Account& account = accounts_.at(id);
  if (account.ancestor != nullptr || strays_.count(id) != 0) return;
  // Only pids that were reused within one clock tick could make a cycle.
  for (const Account* above = accounts_.find(parent); above != nullptr; above = above->ancestor) {
    if (above == &account) return;
  }
  setAncestor(account, accounts_.find(parent));
}

void Accounts::setAncestor(Account& account, Account* ancestor) {
  if (account.ancestor != nullptr) account.ancestor->descendants.erase(account.id);
  account.ancestor = ancestor;
  if (ancestor != nullptr) ancestor->descendants.insert(account.id);
}

void Accounts::read(ProcessId id, const Reading& reading) {
  Account& account = accounts_.at(id);
  const Reading before = std::exchange(account.reading, reading);
  const CpuTime arrived = std::exchange(account.unconfirmed, {});
  if (reading.exiting) account.doubtful += arrived;
  const bool grew = isAny(reading.reaped.beyond(before.reaped));
  account.hasReaped |= grew || reading.reaps != before.reaps;

  // What the reading has no room for did not come here: nobody waited for that child, or an ancestor did.
  const CpuTime missing = account.counted.beyond(reading.reaped + hidden_);
  const CpuTime elsewhere = account.doubtful.atMost(missing);
  account.counted = account.counted.beyond(missing);
  account.doubtful = account.doubtful.beyond(elsewhere);
  passUp(account, elsewhere);
  changed_ |= isAny(arrived + elsewhere);
  if (!isAny(account.doubtful)) doubting_.erase(id);

  const bool hasSurplus = grew && isAny(reading.reaped.beyond(account.counted));
  if (hasSurplus) account.surplusSinceMs = std::fmin(account.surplusSinceMs, before.timeMs);
  const bool endsDoubt = isAny(account.doubtful.beyond(account.counted.beyond(reading.reaped)));
  // A child that used too little to move the times is still worth finding gone.
  const bool reapedUnnoticed = reading.reaps != before.reaps && !isAny(arrived);
  if (hasSurplus || endsDoubt || reapedUnnoticed) unsettled_.insert(id);
}

void Accounts::close(ProcessId id, const Ending& ending) {
  Account& account = accounts_.at(id);
  Account* const reaper = accounts_.find(ending.reaper.value_or(kOutside));
  // The parent of a stray may be in the tree without our knowing it.
  const bool leftTree = strays_.count(id) == 0 && (ending.reaper ? reaper == nullptr : account.ancestor == nullptr);

  Account* const heir = reaper != nullptr || leftTree ? reaper : account.ancestor;
  const double leastMs =
      ending.whole ? addClaim(account, ending, &account, false) : addClaim(account, ending, heir, leftTree);
  if (ending.whole) {
    account.reading.reaped = ending.whole->beyond(ending.counted + CpuTime{leastMs, 0, 0});
    account.surplusSinceMs = std::fmin(account.surplusSinceMs, ending.readMs);
    deposit(account, account.reading.reaped, reserves());
    shares_.empty(id);
  }

  // The children that went after its last reading may have outlived it.
  const CpuTime doubtful = (account.doubtful + account.unconfirmed).atMost(account.counted);
  const CpuTime carried = ending.counted + CpuTime{leastMs, 0, 0} + account.counted.beyond(doubtful);
  passUp(account, doubtful);
  if (reaper != nullptr) {
    expect(*reaper, carried, &Account::unconfirmed);
  } else if (!leftTree) {
    passUp(account, carried);
  }

  while (!account.descendants.empty()) setAncestor(accounts_.at(*account.descendants.begin()), account.ancestor);
  setAncestor(account, nullptr);
  for (auto* const ids : {&unsettled_, &doubting_, &heldBack_, &strays_}) ids->erase(id);
  accounts_.remove(id);
  changed_ = true;
}

// Its claim, and those that were on its own account, are now on that of its `heir`. Returns what is sure of it.
double Accounts::addClaim(const Account& account, const Ending& ending, Account* heir, bool leftTree) {
  const ProcessId heirId = heir != nullptr ? heir->id : kOutside;
  shares_.move(account.id, heirId);
  for (auto child = claims_.begin(); account.hasClaims && child != claims_.end(); ++child) {
    if (child->account == account.id) child->account = heirId;
    if (child->reaper == account.id && leftTree) child->reaper = kOutside;
  }

  const auto beyondReading = [&](double ms) {
    return std::max(0.0, std::min(ms, ending.mostMs) - ending.counted.totalMs);
  };
  const double leastMs = ending.measured ? beyondReading((1 - kMostStolen) * ending.likelyMs) : 0;
  const double mostMs = beyondReading(ending.mostMs);
  if (mostMs > 0) {
    const auto reaper = leftTree ? kOutside : ending.reaper == kOutside ? std::nullopt : ending.reaper;
    claims_.push_back({{account.id, heirId, leastMs, beyondReading(ending.likelyMs), mostMs, ending.measured}, reaper});
  }
  if (heir != nullptr && (mostMs > 0 || account.hasClaims)) {
    heir->hasClaims = true;
    expecting_.push_back(heirId);
  }
  return leastMs;
}

void Accounts::expect(Account& account, const CpuTime& time, CpuTime Account::*certainty) {
  if (!isAny(time)) return;
  account.counted += time;
  account.*certainty += time;
  doubting_.insert(account.id);
  expecting_.push_back(account.id);
}

void Accounts::passUp(const Account& from, const CpuTime& time) {
  if (from.ancestor != nullptr) {
    expect(*from.ancestor, time, &Account::doubtful);
  } else if (strays_.count(from.id) != 0) {
    strayTime_ += time;
  }
}

CpuTime Accounts::knownReaped(ProcessId id) const {
  const Account& account = accounts_.at(id);
  return account.counted + account.reading.reaped.beyond(account.counted);
}

std::vector<Accounts::Balance> Accounts::unsettled() const {
  std::vector<Balance> balances;
  balances.reserve(unsettled_.size());
  for (const ProcessId id : unsettled_) balances.push_back({id, accounts_.at(id).reading.reaped});
  return balances;
}

std::vector<ProcessId> Accounts::contributors(const std::vector<Balance>& balances) const {
  std::vector<ProcessId> ids;
  std::unordered_set<ProcessId> listed;
  const auto add = [&](const std::set<ProcessId>& more) {
    for (const ProcessId id : more) {
      if (listed.insert(id).second) ids.push_back(id);
    }
  };
  add(strays_);
  for (const Balance& balance : balances) add(accounts_.at(balance.id).descendants);
  for (std::size_t i = 0; i < ids.size(); ++i) add(accounts_.at(ids[i]).descendants);
  return ids;
}

// For each account, the counted time that may be in it though another expects it. kOutside stands for all of them.
Accounts::Reserves Accounts::reserves() const {
  Reserves reserves{{kOutside, {}}};
  for (const ProcessId id : doubting_) {
    const Account& account = accounts_.at(id);
    const CpuTime doubt = account.doubtful + account.unconfirmed;
    if (strays_.count(id) != 0) {
      reserves[kOutside] += doubt;
      continue;
    }
    for (const Account* above = account.ancestor; above != nullptr; above = above->ancestor) {
      if (isAny(above->reading.reaped.beyond(above->counted))) reserves[above->id] += doubt;
    }
  }
  return reserves;
}

CpuTime Accounts::surplus(const Account& account, const CpuTime& reaped, const Reserves& reserves) const {
  const auto own = reserves.find(account.id);
  return reaped.beyond(account.counted + reserves.at(kOutside) + (own != reserves.end() ? own->second : CpuTime()));
}

void Accounts::deposit(Account& account, const CpuTime& reaped, const Reserves& reserves) {
  const CpuTime found = surplus(account, reaped, reserves);
  account.counted += found;
  shares_.deposit(account.id, found.beyond(strayTime_), isAny(found) ? account.surplusSinceMs : kUnknown);
  strayTime_ = strayTime_.beyond(found);
}

Credits Accounts::settle(const std::vector<Balance>& balances, bool last) {
  if (!std::exchange(changed_, false) && balances.empty() && !last) return {};

  // Doubtful time that a balance has room for is taken to be there. If it is not, as much of that balance is really
  // uncounted, and the two errors cancel.
  for (const auto& [id, reaped] : balances) {
    Account* const account = accounts_.find(id);
    if (account == nullptr) continue;
    account->doubtful = account->doubtful.atMost(account->counted.beyond(reaped));
    if (!isAny(account->doubtful + account->unconfirmed)) doubting_.erase(id);
  }

  const Reserves reserved = reserves();
  for (const auto& [id, reaped] : balances) {
    Account* const account = accounts_.find(id);
    if (account == nullptr) continue;
    deposit(*account, reaped, reserved);
    if (!isAny(account->reading.reaped.beyond(reaped))) unsettled_.erase(id);
    heldBack_.insert(id);
  }
  for (auto id = heldBack_.begin(); id != heldBack_.end();) {
    Account& account = accounts_.at(*id);
    if (isAny(surplus(account, account.reading.reaped, reserved))) unsettled_.insert(*id);
    const bool cleared = !isAny(account.reading.reaped.beyond(account.counted));
    if (cleared) account.surplusSinceMs = kUnknown;
    id = cleared ? heldBack_.erase(id) : std::next(id);
  }

  return shares_.payOut(takeClaims(), last);
}

std::vector<Shares::Claim> Accounts::takeClaims() {
  std::vector<Shares::Claim> claims;
  for (Claim& claim : std::exchange(claims_, {})) {
    const Account* const reaper = accounts_.find(claim.reaper.value_or(kOutside));
    const bool unwaited = reaper != nullptr && !reaper->hasReaped && doubting_.count(reaper->id) == 0;
    // No account will ever show these.
    if (claim.measured && (claim.reaper == kOutside || unwaited)) claim.leastMs = claim.likelyMs;
    claims.push_back(claim);
  }
  return claims;
}

}  // namespace procscope
