// Starts a command for `launch`, and does what a library must not do in its host: it holds the command back until it
// is watched, adopts its orphans, and keeps it as a zombie until its final times have been read. It also does the
// tracing for `syscalls`, which Node would mistake for the exit of a child. With no command, it does only that.
//
// usage: procscope-launcher CONTROL_FD [COMMAND [ARGUMENT...]]
//
// The control socket carries lines of text:
//   we say     held PID   then   started | failed ERRNO   then   exited CODE | killed SIGNAL
//   host says  go         then   look PID TID MAY_SEIZE, one at a time
//   we answer  call NUMBER RETURN ERRNO COUNT, for each kind of call   then   looked ERRNO
// For `run` the host also sends the command itself (exec.h), and signals to pass on (relay.h).
// When the host closes the socket, or dies, we exit and the command runs on.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "launcher/exec.h"
#include "launcher/look.h"
#include "launcher/relay.h"

namespace {

// Acts on the host's next line. Returns false once the host has gone.
bool hear(int control) {
  char line[64] = {};
  for (char* end = line; end < line + sizeof line - 1 && (end == line || end[-1] != '\n'); ++end) {
    if (read(control, end, 1) != 1) return false;
  }
  if (procscope::relaySignal(line)) return true;
  int pid = 0, tid = 0, maySeize = 0;
  if (std::sscanf(line, "look %d %d %d", &pid, &tid, &maySeize) != 3) return true;
  const procscope::Look look = procscope::lookAt(pid, tid, maySeize != 0);
  for (const auto& [kind, count] : look.calls) {
    const auto [number, returned, error] = kind;
    dprintf(control, "call %ld %d %d %d\n", number, static_cast<int>(returned), error, count);
  }
  dprintf(control, "looked %d\n", look.refusal);
  return true;
}

// Reaps orphans. Returns true, and leaves it a zombie, once the command has ended.
bool reapUntil(pid_t command, int control) {
  for (;;) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid == 0) return false;
    // A tracing thread that has just ended may not have let go yet.
    if (child.si_code == CLD_TRAPPED) return false;
    if (child.si_pid == command) {
      dprintf(control, "%s %d\n", child.si_code == CLD_EXITED ? "exited" : "killed", child.si_status);
      return true;
    }
    waitpid(child.si_pid, nullptr, 0);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 125;
  const int control = std::atoi(argv[1]);
  fcntl(control, F_SETFD, FD_CLOEXEC);
  fcntl(control, F_SETFL, 0);

  // Signals to the process group are meant for the command.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGCHLD, SIG_DFL);
  if (argc == 2) {
    while (hear(control)) continue;
    return 0;
  }
  procscope::Program program;
  if (!program.load(control, argv + 2)) return 125;
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  int channel[2];
  const pid_t command = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 ? fork() : -1;
  if (command == 0) {
    close(control);
    close(channel[0]);
    program.execWhenTold(channel[1]);
  }
  if (command < 0) {
    dprintf(control, "failed %d\n", errno);
    return 125;
  }
  close(channel[1]);
  // A reader of the command's output must see its end when the command closes it.
  for (int fd = 0; fd < control; ++fd) {
    if (fd != channel[0]) close(fd);
  }
  if (chdir("/") != 0) return 125;

  dprintf(control, "held %d\n", command);
  if (!hear(control)) return 125;
  int error = 0;
  if (write(channel[0], "g", 1) == 1 && read(channel[0], &error, sizeof error) == sizeof error) {
    dprintf(control, "failed %d\n", error);
    waitpid(command, nullptr, 0);
    return 127;
  }
  dprintf(control, "started\n");

  bool ended = false;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  pollfd inputs[] = {{control, POLLIN, 0}, {signalfd(-1, &signals, SFD_NONBLOCK), POLLIN, 0}};
  for (;;) {
    signalfd_siginfo pending;
    while (read(inputs[1].fd, &pending, sizeof pending) > 0) continue;
    ended = ended || reapUntil(command, control);
    // Where there is no signalfd, poll ignores it and the timeout does its job.
    poll(inputs, 2, inputs[1].fd < 0 ? 20 : -1);
    if (inputs[0].revents != 0 && !hear(control)) break;
  }
  // So that the command's times reach our own parent, as if it had been its child.
  if (ended) waitpid(command, nullptr, 0);
  return 0;
}
