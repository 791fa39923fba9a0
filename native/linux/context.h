// What the parts of one Linux capture have in common.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <string>

#include "core/source.h"
#include "core/tracker.h"
#include "linux/features.h"
#include "linux/lives.h"
#include "linux/process_table.h"
#include "linux/procfs.h"
#include "linux/quota.h"

namespace procscope {

// One for each Node environment.
struct Shared {
  explicit Shared(const Machine::Settings& settings)
      : procRoot(settings.procRoot), features(Features::probe(settings)) {}

  const std::string procRoot;
  const Features features;
  Quota descriptors{shareOf(RLIMIT_NOFILE, 1024)};
  // Each timer holds one of the user's pending signals.
  Quota timers{shareOf(RLIMIT_SIGPENDING, 4096)};
  ProcessTable table;

 private:
  static long shareOf(int resource, rlim_t most) {
    rlimit limit{};
    getrlimit(resource, &limit);
    return static_cast<long>(std::min(limit.rlim_cur / 16, most));
  }
};

struct Context {
  Shared& shared;
  const Features& features;
  const Options& options;
  Tracker& tracker;
  const Stopwatch& clock;
  ProcFs proc;
  double nowMs = 0;                           // the time of this sample
  std::optional<std::uint64_t> startTicks{};  // of the capture, as stat counts them
  std::unique_ptr<Lives> lives{};             // null without process events
};

}  // namespace procscope
