// Decides which of the pids that Discovery finds belong to the tree, and from when their counters run.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "linux/origins.h"
#include "linux/reconciler.h"

namespace procscope {

class Admission {
 public:
  Admission(Kernel& kernel, const Options& options, const Tree& tree, Discovery& discovery, Reconciler& reconciler,
            Origins& origins);

  // When a search was made, and the one before it. The first reading of the tree has none before it.
  struct Search {
    double nowMs = 0;
    std::optional<double> previousMs;
  };

  // Adds them whoever their parents are, and their descendants.
  void addRoots(const std::vector<Pid>& pids, const Search& search);
  // The same, for one that may have gone since it was held, or be in the tree. Gives it, unless it is no longer there.
  const Tree::Process* addRoot(const LinuxHeld& held, const Search& search);
  // Adds those whose parent is in the tree, and their descendants.
  void addChildren(Discovery::Finds finds, const Search& search);

 private:
  // The pids of one search that are not in the tree.
  struct Batch {
    std::unordered_map<Pid, PidReading> readings;
    std::vector<Pid> oldestFirst;
    std::unordered_multimap<Pid, Pid> byParent;
    std::unordered_map<Pid, Read<Stat>> parents;  // read after their children, as the pid may have had a new owner
    std::unordered_set<Pid> undecided;            // left for the next poll
  };

  enum class Verdict { Belongs, Stranger, Undecided };

  std::vector<Pid> add(const std::vector<Pid>& pids, bool asRoots, const Search& search);
  void checkHolders(const std::vector<Pid>& pids, double nowMs);
  Batch read(const std::vector<Pid>& pids, bool asRoots);
  std::uint64_t newbornTicks() const {
    return static_cast<const LinuxHeld&>(*options_.newborn).reading.stat->startTicks;
  }
  Verdict judge(const PidReading& reading, const Batch& batch, bool asRoot) const;
  Reconciler::Arrival arrivalOf(const PidReading& reading, const Search& search) const;

  Kernel& kernel_;
  const Options& options_;
  const Tree& tree_;
  Discovery& discovery_;
  Reconciler& reconciler_;
  Origins& origins_;
  std::optional<std::uint64_t> startTicks_;  // of the capture, as stat counts them
};

}  // namespace procscope
