// The Windows Source. Snapshots find processes and give their threads, as often as the budget allows. Between them,
// handles give totals and running threads. Under `launch`, a job object announces every process and has the exact
// total.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "core/source.h"
#include "windows/process.h"
#include "windows/shared_snapshot.h"

namespace procscope {

struct WindowsHeld final : HeldProcess {
  Pid pid = 0;
  std::unique_ptr<ProcessHandle> handle;
  Program program;

  // Null if it cannot be opened.
  static std::unique_ptr<WindowsHeld> open(System& system, Pid pid);
};

class WindowsSource final : public Source {
 public:
  WindowsSource(System& system, SharedSnapshot& snapshots, const WindowsFeatures& features, const Options& options,
                Tracker& tracker, const Stopwatch& clock)
      : context_{system, features, tracker}, snapshots_(snapshots), options_(options), clock_(clock) {}

  void start() override;
  double sample(bool last) override;
  void hurry() override { hurries_ = true; }
  ProcessRef addRoot(HeldProcess& process) override;
  bool ended() const override;
  bool hasStragglers() const override { return options_.command() != nullptr && ended() && !alive_.empty(); }
  Capabilities capabilities() const override;
  double busyMs() const override { return busyMs_; }
  bool partial() const override { return partial_; }

 private:
  WindowsProcess* find(Pid pid) const;
  void findService();
  bool readSnapshot(double maxAgeMs, double share);
  void estimateBursts();
  void applySnapshot(const Snapshot& snapshot, double takenAtMs);
  bool isUnidentified(const WindowsProcess& process) const;
  void identify(WindowsProcess& process, const ProcessEntry& entry);
  void noteIdleTime(const ProcessEntry& idle, double takenAtMs);
  bool couldBeNewcomer(const ProcessEntry& entry) const;
  void checkTargets(const Snapshot& snapshot);
  bool isRoot(const Snapshot& snapshot, const ProcessEntry& entry);
  void admitFromSnapshot(const Snapshot& snapshot, double takenAtMs);
  void admitNewcomers();
  WindowsProcess& admit(Pid pid, Pid ppid, std::uint64_t createTime, Program program,
                        std::unique_ptr<ProcessHandle> handle, std::uint64_t joinTime = 0);
  WindowsProcess* parentOf(Pid ppid, std::uint64_t createTime) const;
  void placeInJob(WindowsProcess& process, Pid pid);
  void joinJob(WindowsProcess& process);
  void noteExits();
  void forget(Pid pid);
  void settleJob(const Job::Totals& totals, bool last);

  WindowsContext context_;
  SharedSnapshot& snapshots_;
  const Options& options_;
  const Pids targets_ = pidsOf(options_.target);
  const Stopwatch& clock_;
  std::string foldedName_;
  // One that has ended stays until a later snapshot has been searched for its children.
  std::unordered_map<Pid, std::unique_ptr<WindowsProcess>> members_;
  std::vector<WindowsProcess*> alive_;
  std::vector<const ProcessEntry*> strangers_;
  std::unordered_map<Pid, std::uint64_t> comparedNames_;  // to the create time
  double snapshotAtMs_ = -1e300;                          // on monotonicMs()
  double searchedAtMs_ = 0;
  double busyMs_ = 0;
  bool started_ = false;
  bool partial_ = false;
  bool hurries_ = false;
  ServiceStatus service_;
  double loadAtMs_ = 0;
  double serviceAskedAtMs_ = 0;

  std::unique_ptr<Job> job_;
  CpuTime jobCounted_;  // of the members that have ended, and what was unattributed
  std::uint32_t jobProcessesSeen_ = 0;
  double jobSettledAtMs_ = 0;
  bool jobUnsettled_ = false;
};

}  // namespace procscope
