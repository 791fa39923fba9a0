// As in look.cc, the tree must run on whenever we die: stops for signals are only peeked at, and nothing is sent that
// outlives us.
#include "launcher/tracer.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace procscope {

namespace {

constexpr long kOptions = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                          PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
constexpr int kEventStop = 128;  // PTRACE_EVENT_STOP, which glibc has only from 2.26
constexpr std::size_t kMostArgvBytes = 32 * 1024;

// A number on a line of a status file, or 0.
std::uint64_t statusField(const std::string& status, const std::string& key, int column = 0, int base = 10) {
  std::string rest = afterStatusKey(status, key);
  char* cursor = rest.data();
  for (; column > 0; --column) std::strtoull(cursor, &cursor, base);
  return std::strtoull(cursor, nullptr, base);
}

bool isOurs(pid_t tid) {
  siginfo_t unused{};
  return waitid(P_PID, static_cast<id_t>(tid), &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

// gVisor accepts ptrace, and then reports each stop as a death. The stop is left to be resumed.
bool showsStops(pid_t tid) {
  siginfo_t stop{};
  return ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0 &&
         waitid(P_PID, static_cast<id_t>(tid), &stop, WEXITED | WNOWAIT | __WALL) == 0 && stop.si_code == CLD_TRAPPED;
}

pid_t eventMessage(pid_t tid) {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, tid, nullptr, &message);
  return static_cast<pid_t>(message);
}

// The kernel ignores set-id bits and file capabilities under a tracer that lacks those rights itself.
bool wasDeniedRights(pid_t pid) {
  const std::string path = "/proc/" + std::to_string(pid) + "/exe";
  struct stat file {};
  // Some systems let users run sudo, and not read it.
  if (stat(path.c_str(), &file) != 0) {
    return errno == EACCES && geteuid() != 0 && statusField(readProcFile(pid, "status"), "Uid", 1) == geteuid();
  }
  const bool hasCapabilities = getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
  if (!hasCapabilities && (file.st_mode & (S_ISUID | S_ISGID)) == 0) return false;
  const std::string status = readProcFile(pid, "status");
  return ((file.st_mode & S_ISUID) != 0 && statusField(status, "Uid", 1) != file.st_uid) ||
         ((file.st_mode & S_ISGID) != 0 && statusField(status, "Gid", 1) != file.st_gid) ||
         (hasCapabilities && statusField(status, "CapPrm", 0, 16) == 0);
}

}  // namespace

int Tracer::seize(pid_t command) {
  // Before Linux 4.7, waitid cannot wait for threads.
  if (journal_.descriptor() < 0 || !isOurs(command)) return ENOSYS;
  if (ptrace(PTRACE_SEIZE, command, nullptr, kOptions) != 0) return errno;
  if (!showsStops(command)) {
    ptrace(PTRACE_DETACH, command, nullptr, nullptr);
    return ENOSYS;
  }
  threads_[command].pid = command;
  return 0;
}

void Tracer::resume(pid_t tid, int status) {
  if (!traces(tid)) addUnannounced(tid);
  const int event = status >> 8;
  if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE) noteFork(tid, event);
  if (event == PTRACE_EVENT_EXEC) noteExec(tid);
  if (event == PTRACE_EVENT_EXIT) noteExit(tid);

  if (tid == lookedAt_ && !calls_) calls_.emplace();
  if (tid == lookedAt_ && status == kSyscallStop && !calls_->note(tid)) lookedAt_ = 0;
  // Job control has stopped it, and SIGCONT brings it back here.
  const bool staysStopped = event == kEventStop && (status & 0xff) != SIGTRAP;
  const long signal = event == 0 && status != kSyscallStop ? status : 0;
  ptrace(staysStopped ? PTRACE_LISTEN : tid == lookedAt_ ? PTRACE_SYSCALL : PTRACE_CONT, tid, nullptr, signal);
}

void Tracer::addWithProgram(const JournalEntry& entry) {
  std::string name = readProcFile(entry.pid, "comm");
  if (!name.empty()) name.pop_back();
  journal_.add(entry, name, readProcFile(entry.pid, "cmdline", kMostArgvBytes));
}

// A child can stop before its maker does. Its parent stands in, who may run another program.
void Tracer::addUnannounced(pid_t tid) {
  const std::string status = readProcFile(tid, "status");
  const auto pid = static_cast<pid_t>(statusField(status, "Tgid"));
  threads_[tid].pid = pid != 0 ? pid : tid;
  if (tracesAsThread(tid)) return;
  addWithProgram({JournalEntry::Kind::Fork, tid, static_cast<pid_t>(statusField(status, "PPid"))});
}

void Tracer::noteFork(pid_t makerTid, int event) {
  const pid_t makerPid = threads_.at(makerTid).pid;
  const pid_t tid = eventMessage(makerTid);
  if (!traces(tid)) {
    // It may have had its whole life by now.
    if (tid == 0 || !isOurs(tid)) return;
    const bool isThread = syscall(SYS_tgkill, makerPid, tid, 0) == 0 || errno == EPERM;
    threads_[tid].pid = isThread ? makerPid : tid;
    if (!isThread) journal_.add({JournalEntry::Kind::Fork, tid, makerPid});
  }
  threads_.at(tid).hasOwnMemory |= event == PTRACE_EVENT_FORK;
}

void Tracer::noteExec(pid_t pid) {
  // Whichever thread execs takes the id of the main one. From Linux 5.13, ptrace refuses that id until the stop is
  // taken.
  siginfo_t stop{};
  waitid(P_PID, static_cast<id_t>(pid), &stop, WSTOPPED | WNOHANG | __WALL);
  if (const pid_t formerTid = eventMessage(pid); formerTid != pid) threads_.erase(formerTid);
  threads_.at(pid).hasOwnMemory = true;
  addWithProgram({JournalEntry::Kind::Exec, pid});
  if (wasDeniedRights(pid)) journal_.add({JournalEntry::Kind::SetId, pid});
}

// The last moment at which it has memory.
void Tracer::noteExit(pid_t tid) {
  const auto main = threads_.find(threads_.at(tid).pid);
  if (main == threads_.end()) return;
  main->second.peakKib = std::max(main->second.peakKib, statusField(readProcFile(tid, "status"), "VmHWM"));
}

std::uint64_t Tracer::forget(pid_t tid) {
  if (tid == lookedAt_) lookedAt_ = 0;
  const auto thread = threads_.extract(tid);
  return thread && thread.mapped().hasOwnMemory ? thread.mapped().peakKib : 0;
}

pid_t Tracer::takeTurn() {
  auto next = threads_.upper_bound(turn_);
  if (next == threads_.end()) next = threads_.begin();
  return turn_ = next != threads_.end() ? next->first : 0;
}

Look Tracer::look(pid_t pid, pid_t tid, const std::function<bool()>& serve) {
  if (threads_.at(tid).pid != pid || ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) != 0) return {{}, ESRCH};
  lookedAt_ = tid;
  const auto latestFirstStop = CallCounter::Clock::now() + kLongestFirstStop;
  while (lookedAt_ != 0 && (calls_ ? !calls_->hasEnough() : CallCounter::Clock::now() < latestFirstStop)) {
    if (!serve()) awaitChildSignal();
  }
  // If it is in a call, it stops once more when that returns.
  lookedAt_ = 0;
  Look look = calls_ ? calls_->finish() : Look();
  calls_.reset();
  return look;
}

}  // namespace procscope
