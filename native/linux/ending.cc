#include "linux/ending.h"

#include <algorithm>

namespace procscope {

void estimateEnding(const Tree::Process& process, const ProcessReader& reader, const LastSeen& seen,
                    Accounts::Ending& ending) {
  const ThreadEvents& events = *process.events;
  const double exitMs = events.exitMs().value_or(seen.goneMs);
  const double usedMs = reader.cpu().totalMs;
  const double unreadMs = std::max(0.0, exitMs - seen.readMs);
  ending.mostMs = usedMs + (unreadMs + seen.schedulerTickMs) * static_cast<double>(events.mostThreads());
  ending.measured = reader.fromBirth() && events.cpuMs() > 0;
  if (ending.measured) {
    ending.mostMs = ending.likelyMs = std::min(events.cpuMs(), ending.mostMs);
  } else if (usedMs > 0) {
    ending.likelyMs = usedMs + unreadMs * usedMs / std::max(seen.readMs - process.forkMs, usedMs);
  } else {
    // One that forks mostly waits from then on.
    ending.likelyMs = std::clamp(events.firstForkMs().value_or(exitMs) - seen.readMs, 0.0, unreadMs);
  }

  if (seen.amongAllEvents) {
    // Its memory is freed after its exit record, which takes no longer than it took to fill.
    const double freeingMs = std::min(std::max(ending.likelyMs, usedMs) + 1, seen.goneMs - exitMs);
    ending.mostMs = std::max(ending.mostMs, usedMs) + freeingMs;
  } else if (!ending.measured) {
    ending.mostMs = 0;
  }
}

}  // namespace procscope
