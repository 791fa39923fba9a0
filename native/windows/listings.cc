#include "windows/listings.h"

#include <algorithm>
#include <unordered_map>

namespace procscope {

namespace {

// Of a core, for the snapshots that show processes which cannot be opened. Between them, the last one answers.
constexpr double kSnapshotShare = 0.01;

Listing toListing(const System& system, Pid pid, Pid ppid, const TimedHandle::Times& times, double rssBytes,
                  double readAtMs) {
  const auto start = static_cast<double>(times.createTime);
  const double ageMs = std::max(0.0, (static_cast<double>(system.now()) - start) / 1e4);
  return {static_cast<double>(pid), static_cast<double>(ppid), start, ageMs, times.cpu.totalMs, 0, rssBytes, readAtMs};
}

}  // namespace

std::vector<Listing> listProcesses(System& system, SharedSnapshot& snapshots, const WindowsFeatures& features,
                                   const Pids& pids) {
  std::vector<Listing> listings;
  std::unordered_map<Pid, std::uint64_t> unread;  // to the create time, or 0
  for (const Pid pid : pids) {
    const auto handle = system.openProcess(pid);
    if (handle ? handle->exitCode().has_value() : !system.hasProcess(pid)) continue;
    const auto times = handle ? handle->times() : std::nullopt;
    const auto rssBytes =
        times && features.handleTimes && features.handleMemory ? handle->workingSetBytes() : std::nullopt;
    if (times && rssBytes) {
      listings.push_back(toListing(system, pid, handle->ppid(), *times, *rssBytes, monotonicMs()));
    } else {
      unread[pid] = times ? times->createTime : 0;
    }
  }

  const double askedAtMs = monotonicMs();
  bool isFresh = false;
  const auto search = [&](const Snapshot& snapshot, double takenAtMs) {
    isFresh = takenAtMs >= askedAtMs;
    for (const ProcessEntry& entry : snapshot.processes()) {
      const auto wanted = unread.find(entry.pid());
      if (wanted != unread.end() && (wanted->second == 0 || wanted->second == entry.createTime())) {
        unread.erase(wanted);
      } else if (!pids.empty()) {
        continue;
      }
      listings.push_back(toListing(system, entry.pid(), entry.ppid(), {entry.createTime(), entry.cpu()},
                                   entry.workingSetBytes(), takenAtMs));
    }
  };
  if (!unread.empty()) snapshots.read({0, 0, kSnapshotShare}, search);
  // Those that are left are younger than the last snapshot.
  if (pids.empty() || (!unread.empty() && !isFresh)) snapshots.read({0, 0, 0}, search);
  return listings;
}

}  // namespace procscope
