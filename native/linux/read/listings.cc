#include "linux/read/listings.h"

#include <algorithm>

namespace procscope {

namespace {
// The kernel can take memory from a process that does not run.
constexpr double kOldestRowMs = 10'000;
}  // namespace

Listings::Row& Listings::refresh(Kernel& kernel, Pid pid, bool force) {
  Row& row = rows_[pid];
  if (std::exchange(row.checkedAtMs, nowMs_) == nowMs_ && !force) return row;
  const auto clockNs = kernel.features.cpuClock ? kernel.readCpuClock(pid) : std::nullopt;
  if (!force && clockNs && clockNs == row.clockNs && row.stat) return row;
  return row = {kernel.readStat(pid), clockNs, nowMs_, nowMs_};
}

std::vector<Listing> Listings::list(Kernel& kernel, const std::vector<Pid>& pids) {
  const std::lock_guard<std::mutex> lock(mutex_);
  // A container's /proc/uptime can be its own, while start times are the machine's.
  nowMs_ = kernel.monotonicMs();
  for (auto row = rows_.begin(); row != rows_.end();) {
    row = nowMs_ - row->second.readAtMs > kOldestRowMs ? rows_.erase(row) : std::next(row);
  }

  std::vector<Listing> listings;
  for (const Pid pid : pids.empty() ? kernel.listProcesses() : pids) {
    const Row& row = refresh(kernel, pid);
    // An orphan gets its new parent without running.
    if (row.stat && row.readAtMs != nowMs_ && row.stat->ppid != 0) {
      const auto& parent = refresh(kernel, row.stat->ppid).stat;
      if (!parent || parent->exiting || parent->startTicks > row.stat->startTicks) refresh(kernel, pid, true);
    }
    if (!row.stat) continue;
    const Stat& stat = *row.stat;
    const auto start = static_cast<double>(stat.startTicks);
    listings.push_back({static_cast<double>(pid), static_cast<double>(stat.ppid), start,
                        std::max(0.0, nowMs_ - start * kernel.features.tickMs),
                        kernel.features.fromTicks(stat.userTicks, stat.kernelTicks).totalMs,
                        kernel.features.fromTicks(stat.reapedUserTicks, stat.reapedKernelTicks).totalMs,
                        static_cast<double>(stat.rssPages) * kernel.features.pageBytes, nowMs_});
  }
  kernel.throwIfShort();
  return listings;
}

}  // namespace procscope
