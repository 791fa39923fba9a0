// The threads of one process. Those that ran lately are read first, and the rest only if time is left unexplained.
#pragma once

#include <map>

#include "core/tracker.h"

namespace procscope {

class MacThreads {
 public:
  MacThreads(Tracker& tracker, Pid pid, ProcessRef process, bool fromBirth, double sinceMs)
      : tracker_(tracker), pid_(pid), process_(std::move(process)), fromBirth_(fromBirth), explainedAtMs_(sinceMs) {}

  // `usedMs` and `count` are the process's. Returns false if a search had to be put off.
  bool read(double usedMs, std::size_t count, double nowMs, bool thorough);
  // The process's time had not moved by then.
  void noteRest(double nowMs) { explainedAtMs_ = nowMs; }

 private:
  struct Thread {
    ThreadRef tracked;
    CpuTime cpu;
    CpuTime inherited;  // from the thread that called exec
    double readAtMs = 0;
    double ranAtMs = -INFINITY;
  };

  bool readOne(std::uint64_t tid, Thread& thread, double nowMs);
  void search(std::size_t count, double nowMs);
  CpuTime findInherited(std::uint64_t tid) const;

  Tracker& tracker_;
  const Pid pid_;
  const ProcessRef process_;
  bool fromBirth_;  // for those that are found next
  std::map<std::uint64_t, Thread> threads_;
  double explainedMs_ = 0;
  double explainedAtMs_;
  double searchedAtMs_ = 0;
};

}  // namespace procscope
