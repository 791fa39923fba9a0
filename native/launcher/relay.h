// Passes on the signals that `procscope run` gets, without doubling those that were sent to its whole group. The
// evidence is our own copy of a group's signal, so none may end us, and any that is consumed must be noted.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <utility>

namespace procscope {

class Relay {
 public:
  struct Copy {
    bool isFromTerminal;
  };
  // Consumes that signal if it has come and was not noted, or if it comes within that time.
  using TakePending = std::function<std::optional<Copy>(int number, int waitMs)>;

  Relay(pid_t command, TakePending takePending) : command_(command), takePending_(std::move(takePending)) {}

  void note(int number, Copy copy, pid_t sender);
  // Acts on the line "pass PID SIGNAL ALWAYS", and returns false for any other.
  bool pass(const char* line);

 private:
  using Clock = std::chrono::steady_clock;
  struct Noted {
    Copy copy;
    Clock::time_point expiry;
  };

  std::optional<Copy> takeCopy(int number, bool mayFollow);

  const pid_t command_;
  const TakePending takePending_;
  std::map<int, Noted> copies_;
};

}  // namespace procscope
