// Who is in the tree, and who is whose parent, from stat files and event records. It makes no system call.
//
// A process is here from its discovery until it is reaped. Times are on the monotonic clock.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/process_id.h"
#include "linux/kernel/proc/parse.h"
#include "linux/tree/thread_events.h"

namespace procscope {

class Tree {
 public:
  // Whether the records with its pid are its own, and not those of the pid's next owner.
  enum class Identity {
    Confirmed,
    Unconfirmed,  // since its stat was read, records were lost, or its fork record came
    Stray,        // its maker was unknown or unconfirmed, and its stat has not been read
  };

  struct Process {
    ProcessId id = kOutside;
    Pid pid = 0;
    Pid ppid = 0;
    // Nothing while it may be any of its ancestors: a fork record names only its maker, and an orphan is adopted.
    std::optional<ProcessId> parent;
    std::unordered_set<ProcessId> children;   // by `ppid`
    std::optional<std::uint64_t> startTicks;  // nothing until its stat is read
    double forkMs = 0;                        // of its fork record
    bool exited = false;
    bool hasRun = false;  // until then, its fork record may still come, or come again
    Identity identity = Identity::Confirmed;
    std::unique_ptr<ThreadEvents> events;  // null if it sends none

    bool hasExitRecord() const { return events && events->exitMs(); }
  };

  enum class Move { None, Adopted, WrongGuess };

  explicit Tree(double tickMs) : tickMs_(tickMs) {}

  const Process& at(ProcessId id) const { return processes_.at(id); }
  // These give null if there is none.
  const Process* find(ProcessId id) const { return processes_.find(id); }
  const Process* withPid(Pid pid) const;
  // For a process that is not in the tree yet.
  const Process* parentOf(const Stat& stat) const { return parentOf(stat.ppid, stat.startTicks, ~kOutside); }
  // Oldest first.
  std::vector<ProcessId> ids() const;
  std::size_t size() const { return processes_.size(); }
  ProcessId newestId() const { return ids_.newest(); }

  // Whether the record announces a process, and is no repeat. Whoever had its pid before is gone.
  bool isBirth(const PerfRecord& record) const;
  // Whether a stat with its pid is its own. All records from before that reading must have been applied.
  bool owns(const Process& process, const Stat& stat) const;

  // Both need a pid that is free.
  const Process& add(Pid pid, const Stat& stat);
  const Process& add(const PerfRecord& birth);
  // These two say whether its parent is another than we thought. An exit record names it, if `takesParent`.
  Move apply(ProcessId id, const PerfRecord& record, bool takesParent);
  Move apply(ProcessId id, const Stat& stat);
  void remove(ProcessId id);
  // Gives parents to those from outside whose parent has joined since. Returns them.
  std::vector<ProcessId> linkRoots();

  void attachEvents(ProcessId id, Pid tid, double timeMs);
  void dropEvents(ProcessId id) { processes_.at(id).events.reset(); }
  void noteLostRecords();

 private:
  Process& insert(Pid pid, Pid ppid);
  const Process* parentOf(Pid ppid, std::optional<std::uint64_t> startTicks, ProcessId child) const;
  Move setParent(Process& child, Pid ppid, const Process* parent);
  void unlist(const Process& child);

  const double tickMs_;
  ProcessIds ids_;
  ByProcess<Process> processes_;
  std::unordered_map<Pid, Process*> byPid_;
};

}  // namespace procscope
