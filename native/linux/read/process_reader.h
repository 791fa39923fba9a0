// Reads one process, and reports it to the Tracker. Others decide when, and whether a reading is really of it.
#pragma once

#include <cstdint>
#include <optional>

#include "core/high_water_mark.h"
#include "core/shares.h"
#include "core/tracker.h"
#include "linux/kernel/kernel.h"
#include "linux/read/program_reader.h"
#include "linux/read/resource_reader.h"
#include "linux/read/threads.h"
#include "linux/schedule/schedule.h"

namespace procscope {

// What a pid showed at one moment.
struct PidReading {
  Pid pid = 0;
  Read<Stat> stat = ReadError::Absent;
  // Nobody has the pid any more. With a stat, it was reaped just after that was read.
  bool gone = false;
  bool hidden = false;
  std::optional<std::uint64_t> clockNs;  // of the process that `stat` is of
  std::optional<ThreadStat> survivor;    // speaks for the process once its main thread has ended
  std::optional<ProgramReader::Reading> program;
  bool hasExeced = false;
};

// For a pid that has no reader yet. A thread id has no stat.
PidReading readNewPid(Kernel& kernel, Pid pid);

class ProcessReader {
 public:
  // Its first reading counts from birth, and was used after `sinceMs`; or else it is the baseline.
  ProcessReader(Kernel& kernel, Tracker& tracker, Pid pid, bool fromBirth, double sinceMs);

  // One that is announced in neither way is followed for its children alone.
  // A command that is still held back goes by `heldAs` until it execs.
  void announce(const PidReading& first, Pid ppid, const ProcessReader* parent, const Program* heldAs, double nowMs);
  // For one that is known only from its fork record, and may be gone already. It starts as a copy of its maker.
  void announceFork(Pid ppid, const ProcessReader* maker, double timeMs, double startTicks);

  // Reports what its CPU clock showed between `nowMs` and `readByMs`. Returns false, and keeps that for the next
  // report(), if only stat can say whether the clock was its own.
  bool reportClock(std::optional<std::uint64_t> clockNs, double nowMs, double readByMs);
  PidReading read(Depth depth, bool hasEvents);
  // Reports a reading, and reads and reports the rest of `depth`.
  void report(const PidReading& reading, Depth depth, double nowMs);
  // What the launcher saw of it as a zombie, if it was let to.
  void reportZombie(const std::optional<JournalRecord::Zombie>& zombie, double nowMs);
  void reportPss(double nowMs);
  // After a reading of its details.
  void reportResources(CgroupWatch& cgroups, double nowMs);
  // It used `more` after its last reading. Nothing is reported of it afterwards.
  void reportExit(double timeMs, const Credits::Ended& more);

  // Closes its files, until it runs again. Returns whether a timer will tell of that.
  bool rest(bool mayArmTimer);
  // One that dozes has a timer for when it starts to work, and its threads are read only with its details.
  // Returns whether it has that timer.
  bool setDozing(bool dozes, bool mayArmTimer);
  // Returns whether it had a timer, which had not yet fired at `quietAtMs`.
  bool noteTimer(double quietAtMs);

  Pid pid() const { return pid_; }
  bool isInJournal() const { return isInJournal_; }
  // The last that was read.
  const Stat& stat() const { return stat_; }
  bool fromBirth() const { return fromBirth_; }
  // Null unless it has been announced, and has not exited.
  const ProcessRef& tracked() const { return tracked_; }
  // The same, also after its exit.
  const ProcessRef& announced() const { return announced_; }
  ProgramReader& program() { return program_; }
  Activity activity(double nowMs) const;
  // From its birth, at its last reading.
  const CpuTime& cpu() const { return reading_.cpu; }
  double foundMs() const { return foundMs_; }
  double cpuAtMs() const { return cpuAtMs_; }
  // Whether it is still there, and has not run. Any process that has never run has a clock of 0.
  bool hasClock(std::optional<std::uint64_t> clockNs) const { return clockNs > 0 && clockNs == clockNs_; }

 private:
  void start(Birth birth, Program seen, std::uint64_t layout, const Program* heldAs);
  void armTimer(bool mayArm, double everyMs);
  void acceptClock(std::uint64_t clockNs);
  void applyStat(const PidReading& reading, double nowMs);
  bool isKeptWaiting() const;
  bool hasParentsMemory();
  void reportDetails(Depth depth, const Span& span);
  void reportMemory();

  Kernel& kernel_;
  Tracker& tracker_;
  const Pid pid_;
  const bool fromBirth_;
  bool exited_ = false;
  bool keepsFiles_ = false;
  bool dozes_ = false;
  bool isCommand_ = false;
  bool isInJournal_ = false;
  bool clockIsFinal_ = false;
  bool triedToHoldStatus_ = false;
  bool holdIsItsOwn_ = false;
  std::optional<int> waitStatus_;
  std::optional<std::uint64_t> clockNs_;
  std::optional<std::uint64_t> unconfirmedNs_;
  std::uint64_t progress_ = 0;
  double cpuAtMs_;
  const double foundMs_ = cpuAtMs_;
  double statAtMs_ = 0;
  double unfiredAtMs_ = 0;  // its timer has fired since, while it dozed
  // Until then it may be between vfork and exec, where its memory is its parent's.
  std::optional<double> sharingUntilMs_;
  int vforkRenewals_ = 0;
  int titleLooks_ = 0;
  Pid liveTid_ = 0;
  ProcessRef tracked_, announced_;
  ProcessReading reading_;
  HighWaterMark peak_;
  double faultsAtPeak_ = kUnknown;
  double firstAnonymousBytes_ = kUnknown;
  Stat stat_;
  Kernel::Handle statFile_, timer_, statusHold_;
  ProgramReader program_;
  ResourceReader resources_;
  std::optional<Threads> threads_;
};

}  // namespace procscope
