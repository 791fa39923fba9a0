#include "launcher/calls.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>

#include "launcher/journal.h"

namespace procscope {

namespace {

constexpr int kMostCalls = 100;
// Two stops take some tens of microseconds; the shortest timeout of most calls is a millisecond.
constexpr std::chrono::microseconds kAtOnce{700};

struct Call {
  bool entering;
  long number;
  long result;
};

// Nothing for a 32-bit thread, whose calls have other numbers.
std::optional<Call> readCall([[maybe_unused]] pid_t tid) {
#if defined(__x86_64__)
  user_regs_struct registers{};
  if (ptrace(PTRACE_GETREGS, tid, nullptr, &registers) != 0 || registers.cs == 0x23) return std::nullopt;
  const auto result = static_cast<long>(registers.rax);
  return Call{result == -ENOSYS, static_cast<long>(registers.orig_rax), result};
#elif defined(__aarch64__)
  user_regs_struct registers{};
  iovec view{&registers, sizeof registers};
  if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &view) != 0 || view.iov_len != sizeof registers) return std::nullopt;
  return Call{registers.regs[7] == 0, static_cast<long>(registers.regs[8]), static_cast<long>(registers.regs[0])};
#else
  return std::nullopt;
#endif
}

// A read that gives no bytes counts as a failure, under libuv's number for that.
int errorOf(long number, long result) {
  constexpr int kEndOfInput = 4095;
  const bool reads = number == SYS_read || number == SYS_readv || number == SYS_recvfrom || number == SYS_recvmsg ||
                     number == SYS_splice;
  if (reads && result == 0) return kEndOfInput;
  // Numbers from 512 are the kernel's own, for a call that it will restart.
  return result < 0 && result > -512 ? static_cast<int>(-result) : 0;
}

std::string readStatusAfter(pid_t tid, const std::string& key) {
  return afterStatusKey(readProcFile(tid, "status", 8192), key);
}

bool isAsleep(pid_t tid) { return readStatusAfter(tid, "State").find_first_of("SD") == 0; }

// 0 where the kernel does not say.
std::chrono::nanoseconds readRunTime(pid_t tid) {
  return std::chrono::nanoseconds(std::atoll(readProcFile(tid, "schedstat").c_str()));
}

}  // namespace

// Since this was last asked. A wait for a fast disk is over sooner than a call that is slowed by our stops.
bool CallCounter::hasSlept() {
  const std::string switches = readStatusAfter(tid_, "voluntary_ctxt_switches");
  const auto before =
      std::exchange(sleeps_, switches.empty() ? std::nullopt : std::optional(std::atol(switches.c_str()) - stops_));
  return before && sleeps_ > before;
}

// The wall clock also runs while either of us waits for a core, so it decides only where the thread's own is not known.
bool CallCounter::hasRunLong() const {
  if (Clock::now() - enteredAt_ <= kAtOnce) return false;
  return runTimeAtEntry_.count() == 0 || readRunTime(tid_) - runTimeAtEntry_ > kAtOnce;
}

bool CallCounter::note(pid_t tid) {
  tid_ = tid;
  const std::optional<Call> call = readCall(tid);
  if (!call) {
    if (errno != ESRCH) look_.refusal = ENOEXEC;
    return false;
  }
  if (++stops_ == 1) hasSlept();
  if (open_) {
    const int error = errorOf(*open_, call->result);
    const bool ranLong = hasRunLong();
    ++look_.calls[{*open_, hasSlept() || ranLong ? Look::Return::Later : Look::Return::AtOnce, error}];
    ++count_;
    open_.reset();
  } else if (call->entering) {
    open_ = call->number;
    runTimeAtEntry_ = readRunTime(tid);
    enteredAt_ = Clock::now();
  }
  // A set-id program that is started under a tracer does not get its rights.
  return open_ != SYS_execve && open_ != SYS_execveat;
}

bool CallCounter::hasEnough() const { return count_ >= kMostCalls || Clock::now() - startedAt_ >= kLongestLook; }

Look CallCounter::finish() {
  if (open_) ++look_.calls[{*open_, hasRunLong() || isAsleep(tid_) ? Look::Return::Later : Look::Return::Unseen, 0}];
  return look_;
}

void awaitChildSignal() {
  sigset_t childSignal;
  sigemptyset(&childSignal);
  sigaddset(&childSignal, SIGCHLD);
  const timespec moment{0, 1'000'000};
  sigtimedwait(&childSignal, nullptr, &moment);
}

}  // namespace procscope
