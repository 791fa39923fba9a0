// The macOS Source. It polls: each sample reads the members that are due, and then lists the machine's pids to find
// who has come and gone. What it did not see, it finds in the accounts of those that reaped it.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "core/accounts.h"
#include "core/source.h"
#include "macos/census.h"
#include "macos/process.h"

namespace procscope {

struct MacHeld final : HeldProcess {
  MacProcess::FirstReading first;
  CpuTime hostsReaped;
};

class MacSource final : public Source {
 public:
  MacSource(const MacFeatures& features, const Options& options, Tracker& tracker, const Stopwatch& clock)
      : features_(features), options_(options), tracker_(tracker), clock_(clock) {}

  void start() override;
  double sample(bool last) override;
  void hurry() override { hurries_ = true; }
  ProcessRef addRoot(HeldProcess& process) override;
  bool ended() const override;
  bool hasStragglers() const override { return options_.command() != nullptr && ended() && showsAny(); }
  Capabilities capabilities() const override { return features_.toCapabilities(); }

 private:
  struct Member {
    ProcessId id;
    ProcessId parent;
    MacProcess process;
    bool isAccountWrong = false;  // it has time that is doubled, or from before the capture
    double accountCheckedAtMs = -INFINITY;
  };

  // In source.cc: who is in the tree.
  Member* withPid(Pid pid);
  Member* parentOf(const Entry& entry);
  bool showsAny() const;
  void admitTargets();
  void admitNewcomers();
  void admitRoots(std::vector<Census::Row> rows);
  void admitChildren(std::vector<Census::Row> rows);
  bool admit(const Census::Row& row);
  Member& add(MacProcess::FirstReading first, bool fromBirth, double sinceMs);
  void read(Member& member, bool thorough);
  void noteReading(Member& member);
  void findAdopters();
  void readSurroundings(bool thorough);

  // In source_accounts.cc: who has gone, and with what time.
  void settle(bool thorough, bool last);
  bool removeGone();
  void removeOwnChildren(const std::vector<Member*>& gone, const std::optional<CpuTime>& gain);
  void remove(Member& member, const Accounts::Ending& ending);
  void report(const Credits& credits);

  const MacFeatures& features_;
  const Options& options_;
  Tracker& tracker_;
  const Stopwatch& clock_;
  Census census_;
  ProcessIds ids_;
  Accounts accounts_{MacFeatures::kClockStepMs};
  std::map<ProcessId, Member> members_;
  std::unordered_map<Pid, Member*> byPid_;
  std::map<ProcessId, Member> removed_;  // in this sample, or else in the last
  ProcessId command_ = kOutside;
  CpuTime hostsReaped_;
  double nowMs_ = 0;
  double loadAtMs_ = 0, zombiesAtMs_ = 0;
  bool started_ = false;
  bool hurries_ = false;
};

}  // namespace procscope
