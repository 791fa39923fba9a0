// Shares out what the accounts find beyond the readings: a parent's surplus goes to the descendants that are known to
// have ended below it, and what they cannot have used stays with its brief children. It gives no more than it gets,
// but for a small advance.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "core/process_id.h"
#include "core/readings.h"

namespace procscope {

struct Credits {
  // What a process that has ended used beyond its last reading.
  struct Ended {
    double cpuMs = 0;
    double estimatedMs = 0;  // the part that nothing measured
  };
  // The user and kernel parts also cover what went to the ended, whose own split is not known.
  struct Unattributed {
    ProcessId parent;  // or kOutside
    CpuTime cpu;
    double sinceMs;
  };

  std::unordered_map<ProcessId, Ended> ended;
  std::vector<Unattributed> unattributed;
};

class Shares {
 public:
  // Each figure is beyond the process's last reading, and no less than the one before it.
  struct Claim {
    ProcessId id;
    ProcessId account;  // where its time went, or kOutside
    double leastMs;     // is in no surplus
    double likelyMs;
    double mostMs;
    bool measured;  // whether `likelyMs` is
  };

  // A surplus comes in steps, and most claims fall between two of them. So up to `stepMs` is kept for the next ones.
  explicit Shares(double stepMs) : stepMs_(stepMs) {}

  void deposit(ProcessId account, const CpuTime& surplus, double sinceMs);
  // What was kept for an account that closes goes where its time went.
  void move(ProcessId from, ProcessId to);
  // An account that closes with no heir keeps nothing back at the next payout.
  void empty(ProcessId account) { pools_[account].isClosed = true; }
  // The `last` call keeps nothing back.
  Credits payOut(const std::vector<Claim>& claims, bool last);

 private:
  struct Pool {
    CpuTime spare;
    double sinceMs = kUnknown;
    bool hasHadClaims = false;
    bool isClosed = false;
  };

  std::vector<Credits::Unattributed> release(bool last);

  const double stepMs_;
  std::map<ProcessId, Pool> pools_;
  double advanceMs_ = 0;
};

}  // namespace procscope
