// The target must run on whenever we die. So stops are only peeked at (WNOWAIT), which leaves a signal with the kernel
// until we pass it on, and PTRACE_SEIZE is preferred, as it sends no SIGSTOP that could outlive us.
#include "launcher/look.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <optional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace procscope {

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class Looker {
 public:
  Looker(pid_t pid, pid_t tid) : pid_(pid), tid_(tid) {}

  Look run(bool maySeize) {
    if (attach(maySeize)) follow();
    finishCalls();
    return look_;
  }

 private:
  void finishCalls() {
    if (calls_) look_ = calls_->finish();
    calls_.reset();
  }

  bool attach(bool maySeize) {
    // The id may have a new owner.
    errno = ESRCH;
    if (access(("/proc/" + std::to_string(pid_) + "/task/" + std::to_string(tid_)).c_str(), F_OK) == 0) {
      seized_ = maySeize && ptrace(PTRACE_SEIZE, tid_, nullptr, PTRACE_O_TRACESYSGOOD) == 0;
      if (seized_) return ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr) == 0;
      const bool lacksSeize = !maySeize || errno == EIO || errno == EINVAL || errno == ENOSYS;
      owesStop_ = lacksSeize && ptrace(PTRACE_ATTACH, tid_, nullptr, nullptr) == 0;
      if (owesStop_) return true;
    }
    look_.refusal = errno;
    return false;
  }

  void follow() {
    deadline_ = Clock::now() + kLongestFirstStop;
    for (bool first = true;; first = false) {
      const std::optional<int> status = nextStop();
      if (!status) return;
      if (first) calls_.emplace();
      if (first) deadline_ = Clock::now() + kLongestLook;
      if (first && !seized_) ptrace(PTRACE_SETOPTIONS, tid_, nullptr, PTRACE_O_TRACESYSGOOD);

      long signal = 0;
      siginfo_t sender{};
      if (*status == kSyscallStop) {
        finished_ |= !calls_->note(tid_);
      } else if (*status >> 8 != 0 || ptrace(PTRACE_GETSIGINFO, tid_, nullptr, &sender) != 0) {
        // Our own interrupt; or job control has stopped it, and it stays stopped when we let go.
        finished_ |= (*status & 0xff) != SIGTRAP;
      } else if (*status == SIGSTOP && owesStop_) {
        owesStop_ = false;
      } else if (!seized_ && *status == SIGTRAP && sender.si_code == SI_USER && sender.si_pid == pid_) {
        finished_ = true;  // what the kernel sends an attached thread after an exec, and would kill it
      } else {
        signal = *status;
      }
      // We may have lost our core for the whole look. It is then worth one more stop to see a call return.
      finished_ |= calls_->hasEnough() && !calls_->isInFirstCall();
      const bool leaving = finished_ && !owesStop_;
      if (leaving) finishCalls();
      if (ptrace(leaving ? PTRACE_DETACH : PTRACE_SYSCALL, tid_, nullptr, signal) != 0 || leaving) return;
    }
  }

  // Nothing once the thread has ended, or when it is time to go.
  std::optional<int> nextStop() {
    for (;;) {
      siginfo_t info{};
      constexpr int kPeek = WEXITED | WSTOPPED | WNOHANG | WNOWAIT;
      // Before Linux 4.7, waitid refuses __WALL.
      const auto id = static_cast<id_t>(tid_);
      if (waitid(P_PID, id, &info, kPeek | __WALL) != 0 && (errno != EINVAL || !takeStop(info))) {
        // A thread that execs takes its leader's id, and our SIGSTOP with it.
        if (!owesStop_ || std::exchange(tid_, pid_) == pid_) return std::nullopt;
        finished_ = true;
        continue;
      }
      if (info.si_pid != 0) {
        return info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED ? std::optional(info.si_status)
                                                                          : std::nullopt;
      }
      if (Clock::now() >= deadline_) {
        // The kernel lets a seized thread go when this one ends, without breaking into its call.
        if (seized_ || Clock::now() >= deadline_ + 10s) return std::nullopt;
        finished_ = true;
        if (!std::exchange(owesStop_, true)) syscall(SYS_tgkill, pid_, tid_, SIGSTOP);
      }
      awaitChildSignal();
    }
  }

  // Takes a stop where it cannot be peeked at. A leader's exit is only peeked at, as it may be our command's.
  bool takeStop(siginfo_t& info) const {
    if (tid_ == pid_) return waitid(P_PID, static_cast<id_t>(tid_), &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0;
    int status = 0;
    info.si_pid = waitpid(tid_, &status, WNOHANG | __WALL);
    info.si_code = WIFSTOPPED(status) ? CLD_TRAPPED : CLD_EXITED;
    info.si_status = status >> 8;
    return info.si_pid >= 0;
  }

  const pid_t pid_;
  pid_t tid_;
  Clock::time_point deadline_;
  std::optional<CallCounter> calls_;
  Look look_;
  bool seized_ = false;
  bool owesStop_ = false;  // a SIGSTOP of ours is on its way, and must not be delivered
  bool finished_ = false;
};

}  // namespace

Look lookAt(pid_t pid, pid_t tid, bool maySeize) {
  Look look;
  try {
    // A tracer is a thread, and whatever it still traces is let go when it ends.
    std::thread([&] { look = Looker(pid, tid).run(maySeize); }).join();
  } catch (const std::system_error&) {
    look.refusal = EAGAIN;
  }
  return look;
}

}  // namespace procscope
