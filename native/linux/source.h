// The Linux Source. It owns the parts, and takes them through each tick.
#pragma once

#include <optional>
#include <vector>

#include "core/source.h"
#include "linux/admission.h"
#include "linux/own_children.h"
#include "linux/reconciler.h"
#include "linux/schedule/pss_rounds.h"
#include "linux/surroundings.h"

namespace procscope {

class LinuxSource final : public Source {
 public:
  LinuxSource(std::unique_ptr<Kernel> kernel, ProcessTable& table, const Options& options, Tracker& tracker,
              const Stopwatch& clock);

  void start() override;
  double sample(bool last) override;
  void hurry() override { hurries_ = true; }
  ProcessRef addRoot(HeldProcess& process) override;
  bool ended() const override;
  bool hasStragglers() const override { return command_ != kOutside && ended() && reconciler_.aliveCount() > 0; }
  bool buffersEvents() const override { return reconciler_.events() != Reconciler::Events::Off; }
  bool eventsPileUp() override { return kernel_->recordsPileUp(); }
  Capabilities capabilities() const override;
  double busyMs() const override { return busyMs_; }
  double tracerCpuMs() const override { return reconciler_.tracerCpuMs(); }

 private:
  double readTimeMs() const { return clock_.toElapsedMs(kernel_->monotonicMs()); }
  void followJournal(const Command& command);
  bool mayHaveMissedAny();
  void wakeByTimers(double nowMs);
  double pollClocks();
  void readWhatIsDue(double nowMs, bool last);
  void findNewProcesses(double nowMs, bool last);
  std::vector<Pid> findRoots(double nowMs, bool fresh);
  void linkRoots();
  void settleAccounts(double nowMs, bool last, bool keepsSurplus);
  std::vector<Accounts::Balance> takeBalances(double nowMs);
  bool checkContributors(const std::vector<Accounts::Balance>& balances, double nowMs);
  void readPss(double nowMs, double mostMs);

  const std::unique_ptr<Kernel> kernel_;
  const Options& options_;
  Tracker& tracker_;
  const Stopwatch& clock_;

  Tree tree_;
  Accounts accounts_;
  Schedule schedule_;
  PssRounds pssRounds_;
  Discovery discovery_;
  Reconciler reconciler_;
  Origins origins_;
  Admission admission_;
  OwnChildren ownChildren_;
  Surroundings surroundings_;

  ProcessId command_ = kOutside;
  std::vector<ProcessId> due_;
  std::vector<std::optional<std::uint64_t>> clocksNs_;  // of those that are due
  std::optional<double> timersAtMs_;                    // nothing until one is armed
  double searchedAtMs_ = 0;
  double nextSettlementMs_ = 0;
  bool hurries_ = false;
  double busyMs_ = 0;
};

}  // namespace procscope
