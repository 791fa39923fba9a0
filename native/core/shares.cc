#include "core/shares.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace procscope {

namespace {

// The system's account moves in steps, so this much that was measured may be credited ahead of it, in the whole tree.
constexpr double kMostAdvanceMs = 2;

// What the claims on one account want, in the order in which it is paid, and the share of each part that they get.
struct Demand {
  double measuredMs = 0, guessedMs = 0, possibleMs = 0;
  double ofMeasured = 0, ofGuessed = 0, ofPossible = 0;
};

// Returns the share of `wantedMs` that it took.
double take(double& spareMs, double wantedMs) {
  const double takenMs = std::min(spareMs, wantedMs);
  spareMs -= takenMs;
  return wantedMs > 0 ? takenMs / wantedMs : 0;
}

}  // namespace

void Shares::deposit(ProcessId account, const CpuTime& surplus, double sinceMs) {
  Pool& pool = pools_[account];
  pool.spare += surplus;
  pool.sinceMs = std::fmin(pool.sinceMs, sinceMs);
}

void Shares::move(ProcessId from, ProcessId to) {
  if (const auto pool = pools_.extract(from)) deposit(to, pool.mapped().spare, pool.mapped().sinceMs);
}

Credits Shares::payOut(const std::vector<Claim>& claims, bool last) {
  Credits credits;
  std::map<ProcessId, Demand> demands;
  for (const Claim& claim : claims) {
    Demand& demand = demands[claim.account];
    (claim.measured ? demand.measuredMs : demand.guessedMs) += claim.likelyMs - claim.leastMs;
    demand.possibleMs += claim.mostMs - claim.likelyMs;
  }

  for (auto& [account, demand] : demands) {
    Pool& pool = pools_[account];
    pool.hasHadClaims = account != kOutside;
    const double advanceMs = std::min(demand.measuredMs - pool.spare.totalMs, kMostAdvanceMs - advanceMs_);
    pool.spare.totalMs += std::max(0.0, advanceMs);
    advanceMs_ += std::max(0.0, advanceMs);
    demand.ofMeasured = take(pool.spare.totalMs, demand.measuredMs);
  }
  // The time that was advanced may have turned up in any account, as that of an orphan does.
  for (auto& [account, pool] : pools_) advanceMs_ *= 1 - take(pool.spare.totalMs, advanceMs_);
  for (auto& [account, demand] : demands) {
    demand.ofGuessed = take(pools_[account].spare.totalMs, demand.guessedMs);
    demand.ofPossible = take(pools_[account].spare.totalMs, demand.possibleMs);
  }

  for (const auto& [id, account, leastMs, likelyMs, mostMs, measured] : claims) {
    const Demand& demand = demands[account];
    const double firstMs = leastMs + (measured ? demand.ofMeasured : demand.ofGuessed) * (likelyMs - leastMs);
    const double moreMs = demand.ofPossible * (mostMs - likelyMs);
    credits.ended[id] = {firstMs + moreMs, measured ? moreMs : firstMs + moreMs};
  }
  credits.unattributed = release(last);
  return credits;
}

std::vector<Credits::Unattributed> Shares::release(bool last) {
  std::vector<Credits::Unattributed> released;
  for (auto entry = pools_.begin(); entry != pools_.end();) {
    Pool& pool = entry->second;
    pool.hasHadClaims &= !pool.isClosed;
    const double keptMs = pool.hasHadClaims && !last ? std::min(pool.spare.totalMs, stepMs_) : 0;
    const CpuTime left = std::exchange(pool.spare, {keptMs, 0, 0}).beyond({keptMs, 0, 0});
    if (left.totalMs + left.userMs + left.kernelMs > 0) {
      released.push_back({entry->first, left, pool.sinceMs});
    }
    if (left.totalMs > 0 || keptMs == 0) pool.sinceMs = kUnknown;
    entry = pool.hasHadClaims ? std::next(entry) : pools_.erase(entry);
  }
  return released;
}

}  // namespace procscope
