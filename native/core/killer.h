// The seam for killTree. lib/sampling/kill-tree.ts keeps the time, and asks for one step after another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/readings.h"

namespace procscope {

// The pid's owner is meant only if it started no later than `start`, in the units of Listing::start. Nor is one that
// starts after the Killer was created.
struct Seed {
  Pid pid;
  double start;
};

struct Outcome {
  // It ended after the chosen signal, or after it was forced to; or why it still runs.
  enum Kind { Asked, Forced, Denied, Protected, Stuck };
  static constexpr const char* kKindNames[] = {"asked", "forced", "denied", "protected", "stuck"};

  Pid pid;
  std::optional<std::string> name;
  Kind kind;
};

// For one thread at a time.
class Killer {
 public:
  enum class Step {
    Ask,    // sends the chosen signal to all
    Wait,   // follows the tree, and sends nothing
    Force,  // ends all at once
  };

  virtual ~Killer() = default;
  // Returns whether nothing is left to wait for. It leaves no process stopped, even if it throws.
  virtual bool step(Step step) = 0;
  // As of the last step, without those that ended before any signal.
  virtual std::vector<Outcome> outcomes() const = 0;
};

}  // namespace procscope
