// Finds the pids that may have joined the tree, in the cheapest way that works here:
//  1. The kernel's newest pid says which ids were given out since the last poll, and only those are looked at.
//  2. The `children` files of the processes that ran. With 1, they are only a backstop.
//  3. A scan of the whole machine, which is also how a name is found.
// For the whole machine, a listing of /proc takes the place of 2 and 3.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/source.h"
#include "linux/read/process_table.h"
#include "linux/tree/tree.h"

namespace procscope {

class Discovery {
 public:
  struct Finds {
    std::vector<Pid> pids;
    bool areAll = false;  // so their children need no search
  };

  Discovery(Kernel& kernel, ProcessTable& table, const Tree& tree);

  // It may have a new child.
  void noteRan(Pid pid) {
    if (kernel_.features.children) ran_.insert(pid);
  }
  // Its children have a new parent.
  void noteGone(Pid pid, Pid ppid) {
    ran_.erase(pid);
    noteRan(ppid);
  }
  // It is found again by the next poll, if it is a process then.
  void retry(Pid pid) { retries_.push_back(pid); }
  // The same, for a few polls: hidepid hides the child of a set-id program until it runs a plain one.
  void retryHidden(Pid pid);

  // What may be new since the last poll. A pid that is in the tree may have a new owner.
  Finds poll(double nowMs, bool last);
  // These leave out the pids that are in the tree.
  std::vector<Pid> searchAll();
  // An orphan may have moved up, to a process that had been searched already.
  std::vector<Pid> searchAdopters();
  std::vector<Pid> searchBelow(const std::vector<Pid>& parents);
  // The children of `root`. If it `isYoung`, also whatever else has started since it did.
  Finds searchSince(Pid root, bool isYoung);
  // Nothing until a scan is due, unless it is `fresh`.
  std::vector<Pid> pollNamed(const Options& options, double nowMs, bool fresh);
  // The same for the whole machine, in place of poll().
  std::vector<Pid> pollEverything(double nowMs, bool fresh);

 private:
  // Counts in how many polls in a row each pid has come up.
  class Streaks {
   public:
    void nextPoll() { before_ = std::exchange(now_, {}); }
    bool isCounted(Pid pid) const { return now_.count(pid) != 0; }
    unsigned count(Pid pid) { return now_[pid] = before_[pid] + 1; }

   private:
    std::unordered_map<Pid, unsigned> now_, before_;
  };

  std::vector<Pid> takeRetries();
  std::vector<Pid> searchWhereItRan(double nowMs);
  bool probeNewIds(std::vector<Pid>& pids);
  std::vector<Pid> scanForChildren(bool fresh);

  Kernel& kernel_;
  ProcessTable& table_;
  const Tree& tree_;
  std::optional<Pid> newestPid_;
  std::unordered_set<Pid> ran_;
  std::unordered_set<Pid> ancestors_;  // of those that ran
  std::vector<Pid> retries_;
  Streaks unreadable_;  // pids that are there, and could not be admitted
  unsigned long childScan_ = 0;
  unsigned long nameScan_ = 0;
  double searchedAtMs_ = 0;
  double ancestorsAtMs_ = 0;
  double nextNameScanMs_ = 0;
  double nextListingMs_ = 0;
};

}  // namespace procscope
