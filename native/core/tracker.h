// Collects what a Source reports, and writes out what changed. Used by the sampling thread alone.
//
// Changes stay here until a flush, so a flush that is skipped merges samples and loses no CPU time.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/meter.h"
#include "core/readings.h"
#include "core/records.h"
#include "core/resources.h"

namespace procscope {

struct TrackedProcess;
struct TrackedThread;
using ProcessRef = std::shared_ptr<TrackedProcess>;
using ThreadRef = std::shared_ptr<TrackedThread>;

struct Birth {
  Pid pid = 0;
  Pid ppid = 0;
  ProcessRef parent;  // null outside the tree
  Program program;
  double timeMs = 0;
  bool inCapture = false;  // otherwise its counters start at its first reading
  double start = 0;        // in the units of Listing::start. The pid's next owner starts later than this
};

struct TickStats {
  double timeMs = 0;
  double dropped = 0;
  double late = 0;
  double throttled = 0;
  double ownCpuMs = 0;
  bool partial = false;
};

class Tracker {
 public:
  static constexpr std::size_t kMostCgroups = 64;

  // This and startThread throw Failure when the tree has grown past its limit.
  ProcessRef spawn(Birth birth);
  // Ignored if nothing has changed, unless the exec itself was `witnessed`.
  void exec(const ProcessRef& process, const Program& program, double timeMs, bool witnessed = false);
  void orphan(const ProcessRef& process, Pid ppid, const ProcessRef& adopter);
  // The parent that it was spawned with was a guess, and wrong. Once that is written out, this is an adoption.
  void correctParent(const ProcessRef& process, Pid ppid, const ProcessRef& parent);
  // Says which process a request for a root was about. Null if there was none.
  void identifyRoot(double request, const ProcessRef& process);
  void update(const ProcessRef& process, const ProcessReading& reading, double sinceMs);
  // The system's high-water mark of its RSS. With a null `process`, that of some process in the tree.
  void peak(const ProcessRef& process, double rssBytes);
  void note(const ProcessRef& process, double Resources::*figure, double value);
  // Passes on only a change that is worth a record.
  void noteShared(const ProcessRef& process, double bytes);
  // Ends its threads too. Only its brief children may be reported afterwards.
  void exit(const ProcessRef& process, double timeMs, ExitStatus status = {});

  ThreadRef startThread(const ProcessRef& process, std::uint64_t tid, bool inCapture);
  void name(const ThreadRef& thread, std::string_view name);
  // Empty when it is not waiting, or when that is not known.
  void wait(const ThreadRef& thread, std::string_view waitingIn);
  void update(const ThreadRef& thread, const ThreadReading& reading, double sinceMs);
  void exit(const ThreadRef& thread);

  // CPU time of the tree that no process was credited with. Children of `parent` used it, if that is not null.
  void addUnattributed(const CpuTime& cpu, double sinceMs, const ProcessRef& parent = nullptr);
  // `id` is below kMostCgroups.
  void cgroup(std::size_t id, const CgroupReading& reading);
  // How long the machine's processors have been idle, all added up.
  void load(double timeMs, double idleMs) { load_ = {timeMs, idleMs}; }
  // A target that cannot be watched. `owner` is the process of a thread id, or 0.
  void missing(Pid pid, std::string_view code, Pid owner = 0);
  // Some processes may go unseen. Each reason is passed on once.
  void gap(std::string_view reason);

  // Whether a process started or ended since the last flush.
  bool treeChanged() const { return !events_.empty(); }

  void flush(RecordWriter& out, const TickStats& stats);
  // Called in place of a flush. Past a limit, forgets what both started and ended unreported, but not its CPU time.
  void shed();

 private:
  struct Event {
    Record kind;
    double timeMs;
    ProcessRef process;
    Program program;
    int rank;  // orders the events of one instant
  };

  void describe(const ThreadRef& thread, std::string& field, std::string_view text);
  void addEvent(Event event);
  void touch(const ProcessRef& process);
  void touch(const ThreadRef& thread);
  static void writeEvent(RecordWriter& out, const Event& event);
  static void writeChanges(RecordWriter& out, TrackedProcess& process);

  std::vector<Event> events_;
  std::vector<ProcessRef> changed_;
  std::vector<std::string> gaps_;
  RecordWriter notices_;
  std::map<std::size_t, CgroupReading> changedCgroups_;
  std::optional<std::array<double, 2>> load_;
  std::size_t backlogBytes_ = 0;
  std::size_t liveProcesses_ = 0;
  std::size_t liveThreads_ = 0;
  double lastProcessId_ = 0;
  double lastThreadId_ = 0;
  CpuTime credited_, unowned_, total_;
  double forgottenMs_ = 0;
  double anyonesPeakBytes_ = 0;
  double unownedSinceMs_ = kUnknown;
};

}  // namespace procscope
