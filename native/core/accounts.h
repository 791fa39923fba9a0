// Finds the CPU time that processes used after their last reading, or with none, and counts nothing twice.
//
// When a parent reaps a child, the system adds all of the child's time, and that of the children it had reaped, to the
// parent's reaped time. Each process has an account of how much of its reaped time is counted already. The rest is its
// surplus. Time only ever moves from a process to one of those that it descends from, or leaves the tree.
//
// Plain arithmetic, for any system. Tell it of readings and ends in the order in which they were seen.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/process_id.h"
#include "core/readings.h"
#include "core/shares.h"

namespace procscope {

class Accounts {
 public:
  struct Reading {
    CpuTime reaped;
    std::uint64_t reaps = 0;  // any number that changes when it reaps a child, if there is one
    bool exiting = false;     // so its children may have been adopted
    double timeMs = 0;
  };

  struct Ending {
    // Its last parent: kOutside, or nothing if it may be any of its ancestors.
    std::optional<ProcessId> reaper;
    // Its own time at its last reading, all of which is counted or from before the capture.
    CpuTime counted;
    // Its whole own time by process events, or else by a guess; and the most that it may be given from a surplus.
    double likelyMs = 0;
    bool measured = false;
    double mostMs = 0;
    // What its reaper got for it, if that is known. Its contributors must have been seen or closed since it was reaped.
    std::optional<CpuTime> whole = std::nullopt;
    double readMs = 0;  // when `counted` was
  };

  // A reading that shows something to settle.
  struct Balance {
    ProcessId id;
    CpuTime reaped;
  };

  // The user and the kernel part of a reading are each cut to a multiple of `stepMs`.
  explicit Accounts(double stepMs) : hidden_{2 * stepMs, stepMs, stepMs}, shares_(hidden_.totalMs) {}

  // `ancestor` made it, or was its parent when it was found: kOutside, or nothing if it may be anyone in the tree.
  // What it had reaped in the `first` reading is left out.
  void open(ProcessId id, std::optional<ProcessId> ancestor, const Reading& first);
  // For one from outside, whose parent has now joined the tree.
  void link(ProcessId id, ProcessId parent);
  void read(ProcessId id, const Reading& reading);
  // It has been reaped.
  void close(ProcessId id, const Ending& ending);
  // Those that should have received time since the last call, and need a new reading.
  std::vector<ProcessId> takeExpecting() { return std::exchange(expecting_, {}); }

  // How much of the time of the children that it has reaped is known.
  CpuTime knownReaped(ProcessId id) const;
  std::vector<Balance> unsettled() const;
  // The open accounts whose time could be in those balances, if they have been reaped without our noticing.
  std::vector<ProcessId> contributors(const std::vector<Balance>& balances) const;
  // Credits the surplus in `balances`, and all who were closed since the last call. Each of the balances' contributors
  // must have been seen or closed since they were taken. The `last` call keeps nothing back.
  Credits settle(const std::vector<Balance>& balances, bool last);

 private:
  struct Account {
    ProcessId id = kOutside;
    Account* ancestor = nullptr;  // the nearest that is still open. Adoption does not change it
    std::set<ProcessId> descendants;
    Reading reading;
    CpuTime counted;
    CpuTime unconfirmed;  // of `counted`, what came after the reading. It went here, unless the process exited first
    CpuTime doubtful;     // of `counted`, what may have gone to an ancestor instead
    double surplusSinceMs = kUnknown;
    bool hasReaped = false;
    bool hasClaims = false;
  };

  // Of a process that was closed, to time beyond its last reading.
  struct Claim : Shares::Claim {
    std::optional<ProcessId> reaper;
  };

  using Reserves = std::unordered_map<ProcessId, CpuTime>;

  void setAncestor(Account& account, Account* ancestor);
  void expect(Account& account, const CpuTime& time, CpuTime Account::*certainty);
  void passUp(const Account& from, const CpuTime& time);
  double addClaim(const Account& account, const Ending& ending, Account* heir, bool leftTree);
  void deposit(Account& account, const CpuTime& reaped, const Reserves& reserves);
  Reserves reserves() const;
  CpuTime surplus(const Account& account, const CpuTime& reaped, const Reserves& reserves) const;
  std::vector<Shares::Claim> takeClaims();

  const CpuTime hidden_;  // the most that a reading leaves out
  ByProcess<Account> accounts_;
  std::set<ProcessId> unsettled_;
  std::set<ProcessId> doubting_;  // with unconfirmed or doubtful time
  std::set<ProcessId> heldBack_;  // with a surplus that may be another's doubtful time
  std::set<ProcessId> strays_;    // of unknown descent
  std::vector<ProcessId> expecting_;
  std::vector<Claim> claims_;
  Shares shares_;
  CpuTime strayTime_;  // counted, and yet to turn up in some account
  bool changed_ = false;
};

}  // namespace procscope
