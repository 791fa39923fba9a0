#include "macos/probe.h"

#include <algorithm>

#include "macos/system.h"

namespace procscope {

namespace {

constexpr int kMostTries = 3;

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

double findTickMs() {
  if (!readUsage(ownPid(), 0)) {
    throw Failure("ERR_SAMPLING_FAILED", "macOS will not tell this process its own usage; a sandbox may forbid it");
  }
  for (const double tickMs : possibleTicksMs()) {
    if (agree(ownCpuMs, [tickMs] { return readUsage(ownPid(), tickMs).value_or(Usage()).cpu.totalMs; })) return tickMs;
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
