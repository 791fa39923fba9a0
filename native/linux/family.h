// Who is in the tree, who is whose parent, and where the time of reaped children went.
#pragma once

#include <unordered_map>
#include <vector>

#include "linux/member.h"

namespace procscope {

class Family {
 public:
  explicit Family(Context& context) : context_(context) {}

  // Adds a process whose stat was just read.
  MemberRef adopt(Pid pid, Stat stat, bool fromBirth, double sinceMs);
  // Adds those that process events have announced, and suspects those that they say have changed.
  void admitBirths();
  std::vector<MemberRef> takeNewborns() { return std::exchange(newborns_, {}); }
  // Reads its stat, and acts on an exit, a new parent or a reaped child. Returns whether it is alive.
  bool check(Member& member, bool keepOpen = false);
  // Has it checked by the next settle().
  void suspect(Member& member);
  // Follows exits through to parents and children, and reports CPU time that has no owner.
  void settle(bool last);
  // Ends the first reading of the tree: from here on, what a member reaps counts.
  void openAccounts();

  // Of the members that have gone since the last call.
  std::vector<Pid> takeVacatedPids() { return std::exchange(vacated_, {}); }
  Member* find(Pid pid) const;
  const std::unordered_map<Pid, MemberRef>& members() const { return members_; }
  // Of those that are reported.
  std::size_t aliveCount() const { return aliveCount_; }

 private:
  struct Claim {
    MemberRef member;
    CpuTime reaped;
  };

  bool isLauncher(Pid pid) const;
  Pid visibleParent(Pid ppid) const;
  Member* findParent(const Stat& stat) const;
  void admit(const LifeRef& life);
  void link(Member& child, Member* parent);
  void noteExit(Member& member);
  void remove(Member& member);
  void expect(Member* reaper, const CpuTime& counted, const CpuTime& doubtful);
  void checkSuspects();
  void audit();
  std::size_t checkDescendants(const std::vector<Claim>& claims);

  Context& context_;
  std::unordered_map<Pid, MemberRef> members_;
  std::vector<MemberRef> suspects_;
  std::vector<MemberRef> audits_;
  std::vector<MemberRef> newborns_;
  std::vector<Pid> vacated_;
  std::size_t aliveCount_ = 0;
  double nextAuditMs_ = 0;
  bool accountsOpen_ = false;
};

}  // namespace procscope
