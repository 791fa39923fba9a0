// Ends a tree on Linux or macOS. It is stopped first, so that it cannot fork or lose a parent while it is being listed.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/killer.h"
#include "posix/control.h"

namespace procscope {

class PosixKiller final : public Killer {
 public:
  // It reads no process's files, as that can block.
  PosixKiller(std::unique_ptr<Control> control, std::vector<Seed> seeds);

  bool step(Step step) override;
  std::vector<Outcome> outcomes() const override;

 private:
  // A start time and a pid, so parents sort before their children.
  using Identity = std::pair<std::uint64_t, Pid>;

  struct Member {
    Pid pid = 0;
    std::uint64_t start = 0;
    std::string name;
    bool gone = false;
    bool denied = false;
    bool stopped = false;  // by us, in this step
    std::optional<Outcome::Kind> signalled;

    bool isForced() const { return signalled == Outcome::Forced; }
  };
  enum class Presence { Here, Gone, Hidden, Unknown };

  void findAncestors();
  void admitSeeds();
  bool isProtected(Pid pid, const Standing& standing) const;
  bool belongs(Pid pid, const Standing& standing);
  void admit(Pid pid, const Standing& standing);
  bool scan();

  Read<Standing> read(Pid pid);
  Presence check(Member& member, Standing* seen = nullptr);
  bool send(Member& member, Signal signal);
  void stop(Member& member);
  void awaitStop(const Member& member, double sinceMs);
  void tag(Member& member);
  bool freeze();
  bool signalFrozen(Step step);
  void resume();

  const std::unique_ptr<Control> control_;
  const std::uint64_t namespaceId_;
  const std::uint64_t latestStart_;
  std::vector<Seed> seeds_;                // those that have not been read yet
  std::unordered_set<Pid> presentAtCall_;  // only if the host is a seed
  std::optional<std::set<Identity>> ancestors_;
  std::vector<Outcome> refused_;            // seeds that are no members
  std::map<Identity, Member> members_;      // ended ones too
  std::unordered_map<Pid, Member*> byPid_;  // the latest with each pid
  std::unordered_set<std::uint64_t> tags_;
  std::vector<Member*> stopping_;  // they were sent SIGSTOP, and may still run
  bool freezing_ = false;
  std::size_t failedReads_ = 0;
  std::size_t changes_ = 0;  // each calls for another scan
};

}  // namespace procscope
