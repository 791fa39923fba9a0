// One member of the tree: what was last read of it, and when more is due. It reports what changes to the Tracker.
#pragma once

#include "core/shares.h"
#include "macos/probe.h"
#include "macos/system.h"
#include "macos/threads.h"

namespace procscope {

class MacProcess {
 public:
  struct FirstReading {
    Entry entry;
    std::optional<Usage> usage;  // nothing if it is another user's
    std::optional<std::string> arguments;
  };
  // One that is `Silent` has gone, or is about to.
  enum class Presence { Here, Silent, Replaced };

  MacProcess(const MacFeatures& features, Tracker& tracker, FirstReading first, bool fromBirth, double sinceMs);

  // Until this call it is followed, for its children and its account, and not reported. A command that its launcher
  // holds back is shown as `heldAs`.
  void announce(Pid ppid, const ProcessRef& parent, double nowMs, const Program* heldAs);
  bool isDue(double nowMs) const;
  // A `thorough` reading puts nothing off.
  void read(double nowMs, bool thorough);
  void reportExit(double nowMs, const Credits::Ended& more = {});

  const Entry& entry() const { return entry_; }
  // The last that could be read. These two are since its last exec, as is what its parent will get.
  const std::optional<Usage>& usage() const { return usage_; }
  CpuTime cpu() const { return usage_ ? usage_->cpu : CpuTime(); }
  double cpuAtMs() const { return cpuAtMs_; }
  double threadCount() const { return reading_.threadCount; }
  Presence presence() const { return presence_; }
  // Whether the last reading was the first since an exec.
  bool hasJustExeced() const { return hasJustExeced_; }
  bool fromBirth() const { return fromBirth_; }
  bool isDenied() const { return isDenied_; }
  bool hasExited() const { return entry_.exited; }
  const ProcessRef& announced() const { return announced_; }
  bool isShown() const { return announced_ && !isExitReported_; }

 private:
  bool showsExec(const Usage& now, double nowMs) const;
  bool confirm();
  void report(double nowMs, bool ran, bool thorough);
  void readDetails(double nowMs, bool thorough);
  void readProgram(double nowMs);
  void checkStop(double nowMs);

  const MacFeatures& features_;
  Tracker& tracker_;
  Entry entry_;
  std::optional<Usage> usage_;
  Program program_;
  const bool fromBirth_;
  ProcessRef announced_;
  ProcessReading reading_;
  ProcessReading beforeExec_;
  std::optional<MacThreads> threads_;
  Presence presence_ = Presence::Here;
  bool isDenied_;
  bool isExitReported_ = false;
  bool hasJustExeced_ = false;
  bool owesDetails_ = true, owesProgram_ = true, owesDescriptors_ = true;
  double cpuAtMs_, readAtMs_, ranAtMs_;
  double programAtMs_ = 0, programPatienceMs_ = 0, descriptorsAtMs_ = -INFINITY, stopCheckedAtMs_ = 0;
};

}  // namespace procscope
