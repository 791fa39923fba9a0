// Follows what one process runs. Exec records give a name and the exact time, and /proc gives the command line of
// whatever runs now. This pairs the two.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/tracker.h"
#include "linux/kernel/kernel.h"

namespace procscope {

class ProgramReader {
 public:
  struct Reading {
    Program program;
    std::uint64_t layout = 0;
    std::size_t execsBefore = 0;
  };

  ProgramReader(Kernel& kernel, Tracker& tracker, Pid pid) : kernel_(kernel), tracker_(tracker), pid_(pid) {}

  // `process` was spawned as `program`, with that memory layout if it is known. A command that is held back was
  // spawned under the command line of its first exec.
  void start(ProcessRef process, Program program, std::uint64_t layout, const Program* heldAs);
  void noteExec(double timeMs, std::string name);

  // Nothing if `stat` shows no sign of a change, or if there is no command line. `tid` speaks for the process.
  std::optional<Reading> read(const Stat& stat, Pid tid, bool evenIfUnchanged, bool hasEvents) const;
  // All exec records from before the reading must have been noted.
  void report(const Reading& reading, double nowMs);
  // Reports the execs that are waiting for a command line: with that of now if it is `stillRunning` the last of them.
  void flush(bool stillRunning);
  // The same, for one whose last exec is known to have been to `program`.
  void flush(const Program& program) { reportExecs(&program); }

  const Program& program() const { return program_; }
  bool isHeld() const { return heldAs_ != nullptr; }
  bool hasWaitingExecs() const { return !waiting_.empty(); }
  bool hasExeced(const Stat& stat) const {
    return execs_ > 0 || (stat.layout != 0 && layout_ != 0 && stat.layout != layout_);
  }

 private:
  struct Exec {
    double timeMs;
    std::string name;
  };

  bool reportExecs(const Program* current);

  Kernel& kernel_;
  Tracker& tracker_;
  const Pid pid_;
  ProcessRef process_;
  Program program_;
  std::uint64_t layout_ = 0;
  const Program* heldAs_ = nullptr;
  std::vector<Exec> waiting_;
  std::size_t execs_ = 0;
  bool aheadOfRecords_ = false;  // `program_` is from a reading
};

}  // namespace procscope
