// Brings the tree, the accounts and the reports into line with what the kernel shows: facts in, births and deaths out.
//
// One rule keeps pids apart: a reading is applied only after all the event records from before it. `removeEnded` is the
// one exception.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "core/accounts.h"
#include "core/source.h"
#include "linux/read/discovery.h"
#include "linux/read/process_reader.h"
#include "linux/schedule/read_queue.h"
#include "linux/schedule/schedule.h"
#include "linux/tree/tree.h"

namespace procscope {

class Reconciler {
 public:
  // `Over` is for a trace that was complete until its command ended.
  enum class Events { Off, Attaching, Complete, Incomplete, Over };

  // Whose records the events bring. All but the first are the machine's, of which we keep those of a tree, those of a
  // tree that strangers can join by a name, or all.
  enum class Reach { Threads, Tree, OpenTree, Everything };

  // How a process that polling found joins the tree.
  struct Arrival {
    bool fromBirth = false;
    double sinceMs = 0;               // it used its CPU time after this
    bool isCommand = false;           // so it is the launcher's own child, and no orphan
    const Program* heldAs = nullptr;  // as in ProcessReader::announce
    // Of an orphan whose parent was never seen: a process that it descends from.
    std::pair<ProcessId, ProcessRef> origin = {};
  };

  // A child of the host stays in the tree when it ends, until the host's account of it has been read.
  struct OwnChild {
    std::optional<double> exitMs;
    bool isGone = false;
  };

  // The `launcher` is followed and never reported. Its children are reported as the host's. It may be the host.
  Reconciler(Kernel& kernel, Tracker& tracker, const Stopwatch& clock, Pid launcher, Tree& tree, Accounts& accounts,
             Schedule& schedule, Discovery& discovery);

  // The kernel has opened the launcher's journal. That of a `traced` command stands in for process events.
  void followJournal(Pid command, bool traced);
  // Applies the event records so far, and asks for readings of the processes that they are about. Returns false if
  // the readings from before must be made again, as a pid has changed hands or records were lost.
  bool drainEvents(double nowMs);
  void request(ProcessId id, Depth depth = Depth::Stat) { queue_.push(id, depth); }
  // Makes the readings that were asked for, and those that they call for, such as of the parent and children of a
  // process that has ended. Returns whether each of those processes was seen, or found gone.
  bool reconcile(double nowMs);
  // Whether the last drain showed that a stranger has taken this pid from a member, so that a reading may be of either.
  bool wentToStranger(Pid pid) const { return wentToStrangers_.count(pid) != 0; }
  // The events must have been drained since the reading.
  void add(const PidReading& reading, const Arrival& arrival, double nowMs);
  // Reports the exits of those that were found gone, with their last CPU time, and the time that has no owner.
  void report(const Credits& credits, bool withUnattributed);

  const std::map<ProcessId, OwnChild>& ownChildren() const { return ownChildren_; }
  bool anyOwnChildHasEnded() const { return endedOwnChildren_ > 0; }
  // Whether, since the last call, the host has reaped one that it did not make, or that was released as a zombie.
  bool takeHostReapedAnother() { return std::exchange(hostReapedAnother_, false); }
  // It is treated as any other process from now on. If it has gone, it is removed, with that ending or the usual one.
  void release(ProcessId ownChild, double nowMs, const std::optional<Accounts::Ending>& ending = std::nullopt);
  Accounts::Ending endingOf(const Tree::Process& process);

  void setEvents(Events events) { events_ = events; }
  void setReach(Reach reach) { reach_ = reach; }
  Reach reach() const { return reach_; }
  Events events() const { return events_; }
  bool isTraced() const { return traced_; }
  // Those that were found gone since the last report.
  std::size_t goneCount() const { return gone_.size(); }
  double tracerCpuMs() const;
  ProcessReader& reader(ProcessId id) { return readers_.at(id); }
  // Of those that are reported.
  std::size_t aliveCount() const { return aliveCount_; }

 private:
  using Records = std::vector<PerfRecord>;

  struct Gone {
    ProcessId id;
    double exitMs;
    std::unique_ptr<ProcessReader> reader;
  };

  bool apply(Records::const_iterator record, double nowMs);
  bool apply(const JournalRecord& record, double nowMs);
  bool awaitsJournal(const Tree::Process& process, const Stat& stat);
  bool drainThreadEvents(double nowMs);
  bool drainMachineEvents(double nowMs);
  void claimEvents(const Tree::Process& process);
  void noteMissed();
  void closeJournal();
  void doubtIdentities();
  void addForked(Records::const_iterator birth, double nowMs);
  void apply(const Tree::Process& process, const PerfRecord& record);
  void apply(const Tree::Process& process, const PidReading& reading, Depth depth, double nowMs);
  void reportMove(const Tree::Process& process, Tree::Move move);
  double noteExit(const Tree::Process& process, double nowMs);
  bool keepIfOwnChild(const Tree::Process& process, bool isGone, double nowMs);
  void noteGone(const Tree::Process& process, double nowMs);
  void remove(const Tree::Process& process, double nowMs, const std::optional<Accounts::Ending>& given = std::nullopt);
  void removeEnded(double nowMs);
  void noteGap(const char* reason);
  ProcessReader* findReader(const Tree::Process* process);
  Pid shownPpid(Pid ppid) const { return launcher_ != 0 && ppid == launcher_ ? kernel_.features.self : ppid; }

  Kernel& kernel_;
  Tracker& tracker_;
  const Stopwatch& clock_;
  const Pid launcher_;
  Tree& tree_;
  Accounts& accounts_;
  Schedule& schedule_;
  Discovery& discovery_;

  ByProcess<ProcessReader> readers_;
  ReadQueue queue_;
  ReadQueue::Requests requests_;
  Records records_;
  std::vector<ProcessId> ending_;  // they have an exit record, and were not yet seen to end
  std::set<Pid> removedEarly_;     // since the last drain, so the next may still name them as parents
  std::set<Pid> wentToStrangers_;
  std::vector<Gone> gone_;
  std::map<ProcessId, OwnChild> ownChildren_;
  std::size_t endedOwnChildren_ = 0;
  bool hostReapedAnother_ = false;
  std::set<ProcessId> unmeasuredBy_;  // parents of those in `gone_` whose last time only an account can tell
  Events events_ = Events::Off;
  Reach reach_ = Reach::Threads;
  std::size_t aliveCount_ = 0;

  std::vector<JournalRecord> journal_;
  bool journalIsOpen_ = false;
  bool traced_ = false;
  Pid awaitedCommand_ = 0;       // until the journal has its end
  std::set<ProcessId> awaited_;  // zombies that were read before the journal had them
  mutable double tracerCpuMs_ = 0;
};

}  // namespace procscope
