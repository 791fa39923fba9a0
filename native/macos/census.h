// Every process of the machine. Listing their pids is cheap, so only new ones are read.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "macos/system.h"

namespace procscope {

class Census {
 public:
  struct Row {
    Entry entry;
    bool isNew = false;  // the first listing lacked it
    double sinceMs = 0;  // of the last listing that lacked it
  };

  // Returns false if it could not list. Any process that was reaped before this call is then unlisted.
  bool take(double nowMs);
  bool lists(Pid pid) const;
  // Its pid has a new owner.
  void forget(Pid pid) { slots_.erase(pid), hasUnread_ = true; }

  // Those that have turned up since the last call.
  std::vector<Row> takeNewcomers() { return std::exchange(newcomers_, {}); }
  std::vector<Row> all() const;
  // A listing shows no exec, so each process is looked at again, less often as it ages. This gives those of that name
  // among the ones that are due.
  std::vector<Row> findNamed(const std::string& name, double nowMs);

 private:
  struct Slot {
    Row row;
    bool isRead = false;
    double nameDueMs = 0;
    double patienceMs = 0;
  };

  std::vector<Pid> pids_;
  std::unordered_map<Pid, Slot> slots_;
  std::vector<Row> newcomers_;
  std::optional<double> takenAtMs_;
  bool hasUnread_ = false;
};

}  // namespace procscope
