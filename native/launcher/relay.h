// Passes on the signals that `procscope run` gets, without doubling those that were sent to its whole group. The
// evidence is our own copy of a group's signal, so all must stay blocked, and any that is consumed must be noted.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>

namespace procscope {

class Relay {
 public:
  explicit Relay(pid_t command) : command_(command) {}

  // `code` and `sender` are si_code and si_pid.
  void note(int number, int code, pid_t sender);
  // Acts on the line "pass PID SIGNAL ALWAYS", and returns false for any other.
  bool pass(const char* line);

 private:
  using Clock = std::chrono::steady_clock;
  struct Copy {
    int code;
    Clock::time_point expiry;
  };

  std::optional<Copy> takeCopy(int number, bool mayFollow);

  const pid_t command_;
  std::map<int, Copy> copies_;
};

}  // namespace procscope
