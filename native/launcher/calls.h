// Counts the system calls of a thread that stops at each, for one short look.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <tuple>

namespace procscope {

constexpr int kSyscallStop = SIGTRAP | 0x80;
// A thread that shares its core may need this long to reach its first stop, and is not slowed meanwhile.
constexpr std::chrono::milliseconds kLongestFirstStop{200};
constexpr std::chrono::milliseconds kLongestLook{10};

struct Look {
  enum class Return { Unseen, AtOnce, Later };

  // How often each was seen: the call's number, how it returned, and with which error number, or 0.
  std::map<std::tuple<long, Return, int>, int> calls;
  int refusal = 0;  // an error number
};

// Made at the thread's first stop.
class CallCounter {
 public:
  using Clock = std::chrono::steady_clock;

  // For a stop at a system call. Returns whether to go on.
  bool note(pid_t tid);
  bool hasEnough() const;
  bool isInFirstCall() const { return count_ == 0 && open_; }
  // Call it before the thread is let go.
  Look finish();

 private:
  bool hasSlept();
  bool hasRunLong() const;

  const Clock::time_point startedAt_ = Clock::now();
  pid_t tid_ = 0;
  Clock::time_point enteredAt_;
  std::chrono::nanoseconds runTimeAtEntry_{};
  std::optional<long> open_;  // the number of the call that it is in
  int count_ = 0;
  long stops_ = 0;
  std::optional<long> sleeps_;  // its voluntary switches that were not our stops
  Look look_;
};

// For at most a millisecond. SIGCHLD must be blocked, and is consumed.
void awaitChildSignal();

}  // namespace procscope
