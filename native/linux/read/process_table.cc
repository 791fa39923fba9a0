#include "linux/read/process_table.h"

#include <algorithm>

namespace procscope {

namespace {

// Scans are spaced so that they use this share of a core.
constexpr double kScanShare = 0.02;
constexpr double kLongestScanGapMs = 1000;
// A listing shows neither exec nor a reused pid, so each row is read again, less often as it ages.
constexpr double kFirstPatienceMs = 25;
constexpr double kLongestPatienceMs = 4000;
constexpr std::size_t kArgvStartBytes = 512;

}  // namespace

bool ProcessTable::Entry::isNamed(const std::string& wanted) const {
  const std::string_view first = argvStart.c_str();
  if (name == wanted || first.substr(first.rfind('/') + 1) == wanted) return true;
  // A script is named after its file, which follows its interpreter on the command line.
  return name.size() == kNameBytes && wanted.compare(0, kNameBytes, name) == 0 &&
         argvStart.find(wanted) != std::string::npos;
}

std::vector<Pid> ProcessTable::poll(Kernel& kernel, const Filter& filter, unsigned long& seenScan) {
  const std::lock_guard<std::mutex> lock(mutex_);
  withNames_ |= filter.names;
  if (filter.fresh || kernel.monotonicMs() >= nextScanMs_) scan(kernel, filter.fresh && filter.names);

  std::vector<Pid> pids;
  if (std::exchange(seenScan, scans_) == scans_) return pids;
  for (const auto& [pid, row] : rows_) {
    if (row.readable && filter.matches(pid, row)) pids.push_back(pid);
  }
  return pids;
}

void ProcessTable::scan(Kernel& kernel, bool rereadAll) {
  const double startCpuMs = kernel.threadCpuMs();
  const double nowMs = kernel.monotonicMs();
  const std::vector<Pid> pids = kernel.listProcesses();
  if (pids.empty()) return;
  const bool first = ++scans_ == 1;
  for (const Pid pid : pids) {
    Row& row = rows_[pid];
    row.scan = scans_;
    if (!rereadAll && nowMs < row.readAtMs + row.patienceMs) continue;
    auto stat = kernel.readStat(pid);
    row.readable = stat.has_value();
    if (!stat) continue;
    row.ppid = stat->ppid;
    row.name = std::move(stat->name);
    if (withNames_) row.argvStart = kernel.readCmdline(pid, 0, kArgvStartBytes).value_or("");
    row.readAtMs = nowMs;
    row.patienceMs = std::clamp(2 * row.patienceMs, first ? kLongestScanGapMs : kFirstPatienceMs, kLongestPatienceMs);
  }
  for (auto row = rows_.begin(); row != rows_.end();) row = row->second.scan == scans_ ? ++row : rows_.erase(row);

  // Where CPU clocks move in ticks, the wall clock is the better measure. One slow scan must not blind us for long.
  const double cpuMs = kernel.threadCpuMs() - startCpuMs;
  const double wallMs = kernel.monotonicMs() - nowMs;
  const double measuredMs = cpuMs > 0 ? std::min(cpuMs, wallMs) : wallMs;
  const double costMs = std::min(measuredMs, std::exchange(lastCostMs_, measuredMs));
  nextScanMs_ = nowMs + std::min(costMs / kScanShare, kLongestScanGapMs);
}

}  // namespace procscope
