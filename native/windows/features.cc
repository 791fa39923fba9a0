#include "windows/features.h"

#include <cmath>
#include <optional>

namespace procscope {

namespace {

constexpr std::pair<const char*, bool WindowsFeatures::*> kOptional[] = {
    {"handleTimes", &WindowsFeatures::handleTimes},
    {"handleMemory", &WindowsFeatures::handleMemory},
    {"threadTimes", &WindowsFeatures::threadTimes},
    {"cycles", &WindowsFeatures::cycles},
    {"cycleTimes", &WindowsFeatures::cycleTimes},
    {"commandLines", &WindowsFeatures::commandLines},
    {"threadNames", &WindowsFeatures::threadNames},
    {"threadStates", &WindowsFeatures::threadStates},
    {"io", &WindowsFeatures::io},
    {"faults", &WindowsFeatures::faults},
    {"descriptors", &WindowsFeatures::descriptors},
    {"processEvents", &WindowsFeatures::processEvents},
};

// Whether a handle's answer is the time that a snapshot listed, and not our own. Nothing if that cannot be told.
template <typename Entry, typename Open>
std::optional<bool> givesItsOwnTimes(const Entry& entry, double oursMs, Open open) {
  const double theirsMs = entry.cpu().totalMs;
  if (theirsMs == 0 || std::abs(theirsMs - oursMs) < 2 * kClockStepMs) return std::nullopt;
  const auto handle = open();
  const auto answer = handle ? handle->times() : std::nullopt;
  if (!answer || answer->createTime != entry.createTime()) return std::nullopt;
  const double answerMs = answer->cpu.totalMs;
  return answerMs >= theirsMs && answerMs - theirsMs < std::abs(answerMs - oursMs);
}

bool processHandlesWork(System& system, const Snapshot& snapshot, const ProcessEntry& us, const ProcessHandle& own) {
  const auto ours = own.times();
  if (!ours || ours->createTime != us.createTime() || ours->cpu.totalMs < us.cpu().totalMs) return false;
  for (const ProcessEntry& process : snapshot.processes()) {
    if (process.pid() == us.pid()) continue;
    const auto works = givesItsOwnTimes(process, ours->cpu.totalMs, [&] { return system.openProcess(process.pid()); });
    if (works) return *works;
  }
  // An account of its own may have no other process to ask about. Wine always has.
  return true;
}

bool threadHandlesWork(System& system, const Snapshot& snapshot, const ProcessEntry& us) {
  std::optional<double> oursMs;
  for (std::size_t i = 0; i < us.threadCount(); ++i) {
    const ThreadEntry thread = us.thread(i);
    const auto own = thread.tid() == system.ownTid() ? system.openThread(thread.tid()) : nullptr;
    const auto ours = own ? own->times() : std::nullopt;
    if (ours && ours->createTime == thread.createTime() && ours->cpu.totalMs >= thread.cpu().totalMs) {
      oursMs = ours->cpu.totalMs;
    }
  }
  if (!oursMs) return false;
  // One thread of each process is enough, and a server has 20,000.
  for (const ProcessEntry& process : snapshot.processes()) {
    if (process.pid() == us.pid() || process.threadCount() == 0) continue;
    const ThreadEntry thread = process.thread(0);
    if (const auto works = givesItsOwnTimes(thread, *oursMs, [&] { return system.openThread(thread.tid()); })) {
      return *works;
    }
  }
  return true;
}

bool isNear(double value, double known, double factor) { return value * factor >= known && value <= known * factor; }

// The busiest process of the machine has been charged for nearly all that it used.
bool cyclesMatchTime(const Snapshot& snapshot, double cyclesPerMs) {
  const ProcessEntry* busiest = nullptr;
  for (const ProcessEntry& process : snapshot.processes()) {
    // Pid 0 is idle time, and pid 4 is the kernel, whose threads mostly work in short bursts.
    if (process.pid() > 4 && (busiest == nullptr || process.cpu().totalMs > busiest->cpu().totalMs)) busiest = &process;
  }
  return cyclesPerMs > 0 && busiest != nullptr &&
         isNear(static_cast<double>(busiest->cycles()) / cyclesPerMs, busiest->cpu().totalMs, 1.25);
}

}  // namespace

WindowsFeatures WindowsFeatures::probe(System& system, SharedSnapshot& snapshots, const Machine::Settings& settings) {
  WindowsFeatures features;
  const auto own = system.openProcess(system.ownPid());
  features.threadNames = system.threadName(system.ownTid()).has_value();
  features.commandLines = own && own->commandLine();
  features.cyclesPerMs = system.measureCyclesPerMs();
  snapshots.read({0, 0, 0}, [&](const Snapshot& snapshot, double) {
    for (const ProcessEntry& us : snapshot.processes()) {
      if (us.pid() != system.ownPid()) continue;
      features.handleTimes = own && processHandlesWork(system, snapshot, us, *own);
      features.handleMemory =
          own && own->ppid() == us.ppid() && isNear(own->workingSetBytes().value_or(-1), us.workingSetBytes(), 2);
      features.threadTimes = threadHandlesWork(system, snapshot, us);
      features.cycleTimes = cyclesMatchTime(snapshot, features.cyclesPerMs);
      features.descriptors = us.handleCount() > 0 && isNear(us.handleCount(), system.ownHandleCount(), 1.5);
      // Starting Node has moved all of these.
      features.cycles = us.cycles() > 0;
      features.io = us.io().readCalls > 0;
      features.faults = us.pageFaults() > 0;
      features.threadStates = us.threadCount() > 0 && us.thread(0).contextSwitches() > 0;
    }
  });
  for (const auto& [name, flag] : kOptional) features.*flag &= !settings.disables(name);
  features.cycleTimes &= features.cycles;
  return features;
}

Capabilities WindowsFeatures::toCapabilities() const {
  Capabilities capabilities;
  capabilities.sources.emplace_back("snapshot", true);
  for (const auto& [name, flag] : kOptional) capabilities.sources.emplace_back(name, this->*flag);
  capabilities.clockStepMs = kClockStepMs;
  return capabilities;
}

}  // namespace procscope
