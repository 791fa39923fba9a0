#include "macos/probe.h"

#include <algorithm>

#include "macos/system.h"

namespace procscope {

namespace {

constexpr int kMostTries = 3;
constexpr double kSpinMs = 4;
// That of macOS 13. What an exec does to the counters of earlier ones has not been checked.
constexpr int kOldestDarwin = 22;

// Both come from the same counters, but only one of them may have brought a running thread's up to date.
template <typename Sure, typename Doubted>
bool agree(Sure readSureMs, Doubted readDoubtedMs) {
  for (int tries = 0; tries < kMostTries; ++tries) {
    const double beforeMs = readSureMs(), doubtedMs = readDoubtedMs(), afterMs = readSureMs();
    const double slackMs = std::min(afterMs / 4, MacFeatures::kClockStepMs) + afterMs / 100 + 1;
    if (doubtedMs > 0 && doubtedMs >= beforeMs - slackMs && doubtedMs <= afterMs + slackMs) return true;
    // To sleep brings our own thread's time up to date.
    Sleeper::create()->sleep(1);
  }
  return false;
}

// getrusage also has what we used before an exec, as in a shell script that starts Node. Wrong ticks are 41 times off.
template <typename Doubted>
bool growAlike(Doubted readDoubtedMs) {
  for (int tries = 0; tries < kMostTries; ++tries) {
    const double sureMs = ownCpuMs(), doubtedMs = readDoubtedMs();
    for (const double untilMs = monotonicMs() + kSpinMs; monotonicMs() < untilMs;) continue;
    Sleeper::create()->sleep(1);
    const double ratio = (readDoubtedMs() - doubtedMs) / (ownCpuMs() - sureMs);
    if (ratio > 0.8 && ratio < 1.25) return true;
  }
  return false;
}

double findTickMs() {
  if (!readUsage(ownPid(), 0)) {
    throw Failure("ERR_SAMPLING_FAILED", "macOS will not tell this process its own usage; a sandbox may forbid it");
  }
  for (const double tickMs : possibleTicksMs()) {
    const auto readMs = [tickMs] { return readUsage(ownPid(), tickMs).value_or(Usage()).cpu.totalMs; };
    if (agree(ownCpuMs, readMs) || growAlike(readMs)) return tickMs;
  }
  throw Failure("ERR_UNSUPPORTED_PLATFORM",
                "libproc and getrusage disagree about this process's own CPU time, so no figure could be trusted. "
                "Please report this, with the version of macOS and the kind of Mac");
}

bool canReadThreads() {
  const std::vector<std::uint64_t> tids = listThreads(ownPid(), 0);
  return std::count(tids.begin(), tids.end(), ownTid()) == 1 && agree(threadCpuMs, [] {
           return readThread(ownPid(), ownTid()).value_or(ThreadSighting()).reading.cpu.totalMs;
         });
}

}  // namespace

MacFeatures MacFeatures::probe(const Machine::Settings& settings) {
  MacFeatures features;
  if (const int version = darwinVersion(); version > 0 && version < kOldestDarwin) {
    throw Failure("ERR_UNSUPPORTED_PLATFORM", "procscope needs macOS 13 or later");
  }
  features.tickMs = findTickMs();
  features.processors = countProcessors();
  features.threads = canReadThreads();
  features.diskIo = !settings.disables("diskIo");
  features.faults = !settings.disables("faults") && readTask(ownPid()).value_or(TaskCounts()).faults > 0;
  features.descriptors = !settings.disables("descriptors") && countDescriptors(ownPid()) > 0;
  features.load = !settings.disables("load") && readIdleMs() > 0;
  return features;
}

Capabilities MacFeatures::toCapabilities() const {
  return {{{"rusage", true},
           {"threads", threads},
           {"diskIo", diskIo},
           {"faults", faults},
           {"descriptors", descriptors},
           {"load", load},
           {"processEvents", false}},
          kClockStepMs};
}

}  // namespace procscope
