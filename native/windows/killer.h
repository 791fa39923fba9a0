// Ends a tree on Windows. A held handle keeps a pid from being reused, so the children of a dead member still name it.
#pragma once

#include <map>
#include <set>

#include "core/killer.h"
#include "windows/shared_snapshot.h"

namespace procscope {

class WindowsKiller final : public Killer {
 public:
  // Takes hold of the seeds at once.
  WindowsKiller(System& system, SharedSnapshot& snapshots, const std::vector<Seed>& seeds);

  // Windows has no signal that asks, so every step terminates.
  bool step(Step) override;
  std::vector<Outcome> outcomes() const override;

 private:
  struct Row {
    Pid ppid;
    std::uint64_t createTime;
    std::string name;
  };
  using Table = std::map<Pid, Row>;

  struct Member {
    Pid pid;
    std::uint64_t createTime;
    std::string name;
    std::unique_ptr<ProcessHandle> handle;  // null if it could not be opened
    bool gone = false;
    bool denied = false;
    bool terminated = false;
  };

  struct HeldSeed {
    Seed seed;
    std::unique_ptr<ProcessHandle> handle;
  };

  Table readTable();
  void findAncestors(const Table& table);
  void admitSeeds(const Table& table);
  void admit(Pid pid, const Row& row);

  System& system_;
  SharedSnapshot& snapshots_;
  std::vector<HeldSeed> seeds_;  // until the first step
  std::set<std::pair<Pid, std::uint64_t>> protected_, known_;
  std::vector<Member> members_;  // parents first
  std::vector<Outcome> refused_;
};

}  // namespace procscope
