// Reads one process's descriptors and cgroup, while it runs. Most processes end before either is worth reading.
#pragma once

#include "core/tracker.h"
#include "linux/read/cgroup_watch.h"

namespace procscope {

class ResourceReader {
 public:
  struct Subject {
    Pid pid;
    const ProcessRef& tracked;
    double kernelMs;
    double rssBytes;
  };

  // For a process that has run, and whose stat was just read.
  void read(Kernel& kernel, Tracker& tracker, CgroupWatch& cgroups, const Subject& subject, double nowMs);
  double openedSinceFirstCount() const { return opened_; }

 private:
  void count(Kernel& kernel, Tracker& tracker, const Subject& subject, double nowMs);
  void lookAtKinds(Kernel& kernel, Tracker& tracker, const Subject& subject, double nowMs);

  bool started_ = false;
  double countedAtMs_ = 0, countGapMs_ = 0, descriptors_ = kUnknown, opened_ = 0;
  double placedAtMs_ = 0, placedRssBytes_ = 0;
  double lookedAtMs_ = 0, lookedKernelMs_ = 0, directories_ = 0;
  double affinityDueMs_ = 0, affinityGapMs_ = 5;
  int looks_ = 0;
};

}  // namespace procscope
