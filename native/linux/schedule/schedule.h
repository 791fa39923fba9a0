// Decides which processes to read on a tick, and how closely. It makes no system call.
//
// A process that ran in the last second is hot: its CPU clock is polled on each tick, or less often while it uses
// little, and its files are read when it has run enough to change them. The others are idle, and are not touched until
// their timer fires or a slow sweep comes round.
//
// In a crowd of hot processes that use next to nothing, such as a supervisor's helpers, most doze: they are swept like
// idle ones, and a timer tells if one starts to work. A few at a time stay awake, which shows the rhythm of their kind.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/process_id.h"
#include "linux/schedule/depth.h"

namespace procscope {

// What the readings of a process have shown so far.
struct Activity {
  std::uint64_t progress = 0;  // grows whenever a reading shows that it did something
  double cpuMs = 0;
  double rssBytes = 0;
  double handles = 0;  // grows with its threads and descriptors
  double statAtMs = 0;
  bool sleeping = false;
  bool exited = false;
  bool memoryIsDue = false;  // it was held back, and can be reported now
};

class Schedule {
 public:
  // One that has not used this share of a core between two polls for a while is light, and is polled this often.
  static constexpr double kLightShare = 0.05;
  static constexpr double kLightIntervalMs = 20;
  // A timer misses bursts that fall between kernel ticks, so even its process is swept.
  static constexpr double kSweepWithTimerMs = 800;
  static constexpr double kSweepMs = 250;

  struct Plan {
    Depth depth = Depth::Clock;
    bool hot = false;
    bool ran = false;
    // Answer either with sweepLater().
    bool dozes = false;
    bool turnedIdle = false;
  };

  explicit Schedule(bool mayDoze) : mayDoze_(mayDoze) {}

  void add(ProcessId id, bool fromBirth, double nowMs);
  void remove(ProcessId id);
  // It is polled on every tick, and never idle.
  void pin(ProcessId id) { entries_.at(id).pinned = true; }
  // Its timer has fired.
  void wake(ProcessId id, double nowMs);

  // Replaces `due` with those to poll now. Each is due again only once it has a plan.
  void takeDue(double nowMs, bool last, bool all, std::vector<ProcessId>& due);
  // What to read of one that has just been polled. A `fresh` plan has the details of whatever has run.
  Plan plan(ProcessId id, const Activity& activity, double nowMs, bool last, bool fresh);
  void sweepLater(ProcessId id, bool hasTimer, double nowMs);
  // Its details have been read.
  void noteDetails(ProcessId id, Depth depth, const Activity& activity, double nowMs);

 private:
  struct Entry {
    ProcessId id = kOutside;
    bool fromBirth = false;
    bool hot = false;
    bool listedHot = false;
    bool pinned = false;
    bool woke = false;
    bool memoryGrew = false;
    bool quiet = false;  // it used next to nothing over the last whole second, and is not idle
    bool dozing = false;
    double phase = 0;  // from 0 to 1
    double turn = 0;
    double foundAtMs = 0;
    double ranAtMs = 0;
    double heavyUntilMs = 0;
    double growsUntilMs = 0;
    double sweepAtMs = 0;
    double sweepEveryMs = 0;
    // At the last poll, the last reading of details, the last thorough one, and the start of this second.
    struct Mark {
      double atMs = 0;
      double cpuMs = 0;
      std::uint64_t progress = 0;
    } polled, details, thorough, second;
    double detailsRssBytes = 0;
    double detailsHandles = 0;
  };

  void wake(Entry& entry, double nowMs);
  void sweepAt(Entry& entry, double atMs);
  void setQuiet(Entry& entry, bool quiet);
  void judge(Entry& entry, const Entry::Mark& before, double nowMs);
  bool isInCrowd(const Entry& entry) const;
  bool staysAwake(const Entry& entry, double nowMs) const;
  bool detailsAreDue(const Entry& entry, const Activity& activity, double nowMs) const;
  bool rssIsDue(const Activity& activity, double nowMs) const;

  const bool mayDoze_;
  std::size_t quietCount_ = 0;
  ByProcess<Entry> entries_;
  std::vector<ProcessId> hot_;                       // and some that no longer are
  std::map<double, std::vector<ProcessId>> sweeps_;  // by time
};

}  // namespace procscope
