// Ties a newborn to the tree though its parent had ended before we looked, by what it can only have inherited: the
// session of a member, or a socket that the host made for the standard streams of a root.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "linux/read/held.h"
#include "linux/reconciler.h"

namespace procscope {

class Origins {
 public:
  Origins(Kernel& kernel, const Tree& tree, Reconciler& reconciler)
      : kernel_(kernel), tree_(tree), reconciler_(reconciler) {}

  // The nearest member that a process is known to descend from, and the mark that showed it.
  struct Origin {
    ProcessId id;
    ProcessRef tracked;
    std::uint64_t mark;
    int searchesLeft = kSearchesAfterExit;
  };

  void noteRoot(ProcessId id, const LinuxHeld& held);
  // What it leaves behind has that mark too.
  void noteHeir(ProcessId id, std::uint64_t mark);
  // Call after each search.
  void age();
  // For a process whose parent is not in the tree.
  std::optional<Origin> find(Pid pid, const Stat& stat);

 private:
  // A new pid can take two searches to be judged.
  static constexpr int kSearchesAfterExit = 2;

  std::optional<Origin> findBySession(const Stat& stat);

  Kernel& kernel_;
  const Tree& tree_;
  Reconciler& reconciler_;
  std::unordered_multimap<std::uint64_t, Origin> byMark_;
  std::size_t streamCount_ = 0;
  bool anyHasGone_ = false;
  std::pair<ProcessId, std::size_t> agedTree_;  // its newest id and its size
};

}  // namespace procscope
