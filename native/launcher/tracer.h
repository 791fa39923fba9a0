// Follows the forks, execs and exits of a tree with ptrace, and writes them in the journal. System calls do not stop.
//
// A tracer is a thread: only the one that called seize() may use this, and the tree is let go when that thread ends.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>

#include "launcher/calls.h"
#include "launcher/journal.h"

namespace procscope {

class Tracer {
 public:
  explicit Tracer(Journal& journal) : journal_(journal) {}

  // Returns 0, or an error number.
  int seize(pid_t command);
  // Acts on a stop that waitid has peeked at, and lets the thread go on.
  void resume(pid_t tid, int status);
  // For a thread that has ended. Returns the peak memory of its process, or 0.
  std::uint64_t forget(pid_t tid);
  // Each of its threads in turn, or 0.
  pid_t takeTurn();

  bool traces(pid_t tid) const { return threads_.count(tid) != 0; }
  bool tracesAsThread(pid_t tid) const { return traces(tid) && threads_.at(tid).pid != tid; }
  // As lookAt, for a thread that it traces. `serve` handles what the tree has to report, and returns whether it had
  // any.
  Look look(pid_t pid, pid_t tid, const std::function<bool()>& serve);

 private:
  struct Thread {
    pid_t pid = 0;
    // These two are kept with the main thread. Until it execs, the child of a vfork has its parent's memory.
    bool hasOwnMemory = false;
    std::uint64_t peakKib = 0;
  };

  void addWithProgram(const JournalEntry& entry);
  void addUnannounced(pid_t tid);
  void noteFork(pid_t makerTid, int event);
  void noteExec(pid_t pid);
  void noteExit(pid_t tid);

  Journal& journal_;
  std::map<pid_t, Thread> threads_;
  pid_t turn_ = 0;
  pid_t lookedAt_ = 0;
  std::optional<CallCounter> calls_;  // from the first stop of a look
};

}  // namespace procscope
