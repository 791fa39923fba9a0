#include "windows/features.h"

#include <cmath>

namespace procscope {

namespace {

constexpr std::pair<const char*, bool WindowsFeatures::*> kOptional[] = {
    {"handleTimes", &WindowsFeatures::handleTimes},
    {"cycles", &WindowsFeatures::cycles},
    {"commandLines", &WindowsFeatures::commandLines},
    {"threadNames", &WindowsFeatures::threadNames},
    {"threadStates", &WindowsFeatures::threadStates},
    {"io", &WindowsFeatures::io},
    {"faults", &WindowsFeatures::faults},
    {"processEvents", &WindowsFeatures::processEvents},
};

constexpr double kClockStepMs = 15.625;

// Asks about a process whose time is far from ours, and sees whose the answer is nearer to.
bool handlesGiveTheirOwnTimes(System& system, const Snapshot& snapshot, const ProcessHandle& own) {
  const auto ours = own.times();
  if (!ours) return false;
  for (const ProcessEntry& process : snapshot.processes()) {
    const double theirsMs = process.cpu().totalMs;
    if (process.pid() == system.ownPid() || std::abs(theirsMs - ours->cpu.totalMs) < 2 * kClockStepMs) continue;
    const auto handle = system.openProcess(process.pid());
    const auto answer = handle ? handle->times() : std::nullopt;
    if (!answer || answer->createTime != process.createTime()) continue;
    const double answerMs = answer->cpu.totalMs;
    return answerMs >= theirsMs && answerMs - theirsMs < std::abs(answerMs - ours->cpu.totalMs);
  }
  // An account of its own may have no other process to ask about. Wine always has.
  return true;
}

}  // namespace

WindowsFeatures WindowsFeatures::probe(System& system, SharedSnapshot& snapshots, const Machine::Settings& settings) {
  WindowsFeatures features;
  const auto own = system.openProcess(system.ownPid());
  features.threadNames = system.threadName(system.ownTid()).has_value();
  features.commandLines = own && own->commandLine();
  snapshots.read({0, 0, 0}, [&](const Snapshot& snapshot, double) {
    features.handleTimes = own && handlesGiveTheirOwnTimes(system, snapshot, *own);
    for (const ProcessEntry& process : snapshot.processes()) {
      if (process.pid() != system.ownPid()) continue;
      // Starting Node has moved all of these.
      features.cycles = process.cycles() > 0 && own && own->cycles() >= process.cycles();
      features.io = process.io().readCalls > 0;
      features.faults = process.pageFaults() > 0;
      features.threadStates = process.threadCount() > 0 && process.thread(0).contextSwitches() > 0;
    }
  });
  for (const auto& [name, flag] : kOptional) features.*flag &= !settings.disables(name);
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
