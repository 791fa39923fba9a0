#include "macos/census.h"

#include <algorithm>

#include "macos/arguments.h"

namespace procscope {

namespace {

// No Mac gets through its 99,999 pids in less.
constexpr double kPidsLastMs = 5000;
constexpr double kFirstPatienceMs = 25;
constexpr double kLongestPatienceMs = 4000;

bool isNamed(const Entry& entry, const std::string& name) {
  if (entry.name == name) return true;
  const std::optional<std::string> arguments = readArguments(entry.pid);
  return arguments && lastPartOf(arguments->c_str()) == name;
}

}  // namespace

bool Census::take(double nowMs) {
  std::vector<Pid> pids = listPids();
  if (pids.empty()) return false;
  const std::optional<double> beforeMs = std::exchange(takenAtMs_, nowMs);
  const bool mayHaveWrapped = nowMs - beforeMs.value_or(nowMs) > kPidsLastMs;
  if (pids == pids_ && !hasUnread_ && !mayHaveWrapped) return true;

  pids_ = std::move(pids);
  for (auto slot = slots_.begin(); slot != slots_.end();) slot = lists(slot->first) ? ++slot : slots_.erase(slot);
  const Slot fresh{{{}, beforeMs.has_value(), beforeMs.value_or(0)}};
  hasUnread_ = false;
  for (const Pid pid : pids_) {
    Slot& slot = slots_.try_emplace(pid, fresh).first->second;
    if (slot.isRead && !mayHaveWrapped) continue;
    const Read<Entry> entry = readEntry(pid);
    hasUnread_ |= !entry && !slot.isRead;
    if (!entry || (slot.isRead && entry->startUs == slot.row.entry.startUs)) continue;
    if (slot.isRead) slot = fresh;
    slot.isRead = true;
    slot.row.entry = *entry;
    newcomers_.push_back(slot.row);
  }
  return true;
}

bool Census::lists(Pid pid) const { return std::binary_search(pids_.begin(), pids_.end(), pid); }

std::vector<Census::Row> Census::all() const {
  std::vector<Row> rows;
  for (const auto& [pid, slot] : slots_) {
    if (slot.isRead) rows.push_back(slot.row);
  }
  return rows;
}

std::vector<Census::Row> Census::findNamed(const std::string& name, double nowMs) {
  std::vector<Row> rows;
  for (auto& [pid, slot] : slots_) {
    if (!slot.isRead || nowMs < slot.nameDueMs || pid == ownPid()) continue;
    const double leastMs = slot.row.isNew ? kFirstPatienceMs : kLongestPatienceMs / 4;
    slot.patienceMs = std::clamp(2 * slot.patienceMs, leastMs, kLongestPatienceMs);
    slot.nameDueMs = nowMs + slot.patienceMs;
    const Read<Entry> entry = readEntry(pid);
    if (entry && !entry->exited && isNamed(*entry, name)) rows.push_back(slot.row);
  }
  return rows;
}

}  // namespace procscope
