#include "launcher/children.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

namespace procscope {

Children::Report Children::serve(Tracer* tracer) {
  const int anyThread = tracer != nullptr ? __WALL : 0;
  siginfo_t child{};
  const auto peek = [&](idtype_t kind, pid_t id) {
    return waitid(kind, static_cast<id_t>(id), &child, WEXITED | WNOHANG | WNOWAIT | anyThread) == 0 &&
           child.si_pid != 0;
  };
  if (commandEnd_) return Report::None;
  // The kernel always names the newest first, which would starve the others in a busy tree.
  const pid_t turn = tracer != nullptr ? tracer->takeTurn() : 0;
  if (!(turn != 0 && peek(P_PID, turn)) && !peek(P_ALL, 0)) return Report::None;
  const pid_t id = child.si_pid;
  if (child.si_code == CLD_TRAPPED) {
    // A tracing thread that has just ended may not have let go yet.
    if (tracer == nullptr) return Report::NotYet;
    tracer->resume(id, child.si_status);
    return Report::Handled;
  }

  const bool isThread = tracer != nullptr && tracer->tracesAsThread(id);
  const std::uint64_t peakKib = tracer != nullptr ? tracer->forget(id) : 0;
  if (!isThread && journal_.descriptor() >= 0) noteZombie(child, peakKib);
  if (id == command_) {
    commandEnd_ = child;
    journal_.end();
  } else {
    // One that we only trace goes on to its parent.
    waitpid(id, nullptr, WNOHANG | anyThread);
  }
  return Report::Handled;
}

void Children::noteZombie(const siginfo_t& child, std::uint64_t peakKib) {
  const pid_t pid = child.si_pid;
  JournalEntry entry{JournalEntry::Kind::Zombie, pid};
  entry.peakKib = peakKib;
  entry.waitStatus = child.si_code == CLD_EXITED ? child.si_status << 8 : child.si_status;
  // Only the system call itself gives the usage of a child that is not reaped.
  siginfo_t unused{};
  rusage usage{};
  syscall(SYS_waitid, P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT, &usage);
  entry.maxRssKib = static_cast<std::uint64_t>(usage.ru_maxrss);
  const std::string stat = readProcFile(pid, "stat");

  // Last, as it may still have been leaving its processor.
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &used);
  entry.cpuNs = static_cast<std::uint64_t>(used.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(used.tv_nsec);
  journal_.add(entry, {}, stat);
}

}  // namespace procscope
