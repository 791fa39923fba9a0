// The launcher of macOS. It takes the arguments and speaks the lines of linux.cc, and it too holds the command back,
// keeps it as a zombie and passes on signals. It cannot adopt orphans or trace, and answers ENOSYS when asked to.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <tuple>

#include "launcher/exec.h"
#include "launcher/relay.h"

namespace {

using namespace procscope;

// macOS has neither signalfd nor sigtimedwait, so a handler writes each signal into a pipe.
struct Caught {
  int number;
  pid_t sender;
};
int caughtPipe[2] = {-1, -1};

void onSignal(int number, siginfo_t* info, void*) {
  const int error = errno;
  const Caught caught{number, info->si_pid};
  std::ignore = write(caughtPipe[1], &caught, sizeof caught);
  errno = error;
}

bool catchSignals() {
  if (pipe(caughtPipe) != 0) return false;
  for (const int end : caughtPipe) fcntl(end, F_SETFL, O_NONBLOCK);
  struct sigaction action {};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigset_t faults;
  sigemptyset(&faults);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) sigaddset(&faults, number);
  for (int number = 1; number < NSIG; ++number) {
    if (sigismember(&faults, number) != 1) sigaction(number, &action, nullptr);
  }
  return pthread_sigmask(SIG_SETMASK, &faults, nullptr) == 0;
}

// The sender of a terminal's signal is the program that draws the terminal.
bool isFromTerminal(const Caught& caught) {
  const bool hasKey = caught.number == SIGINT || caught.number == SIGQUIT || caught.number == SIGWINCH;
  return hasKey && (caught.sender == 0 || getsid(caught.sender) != getsid(0));
}

void refuseLook(int control, const std::string& line) {
  if (line.rfind("look ", 0) == 0) dprintf(control, "looked %d\n", ENOSYS);
}

// The life of a command, from when it is forked and held back.
class Launch {
 public:
  Launch(int control, pid_t command)
      : control_(control),
        command_(command),
        relay_(command, [this](int number, int ms) { return await(number, ms); }) {}

  void run(int channel) {
    dprintf(control_, "held %d -1 %d\n", command_, ENOSYS);
    if (readLine(control_).empty()) return;
    int error = 0;
    const bool failed = write(channel, "g", 1) == 1 && read(channel, &error, sizeof error) == sizeof error;
    failed ? dprintf(control_, "failed %d\n", error) : dprintf(control_, "started\n");
    // So that the command's times reach our own parent, as if it had been its child.
    if (failed || serve()) waitpid(command_, nullptr, 0);
  }

 private:
  // Until the host has gone. Returns whether the command has ended.
  bool serve() {
    for (bool ended = false;;) {
      ended = ended || sayEnd();
      pollfd inputs[] = {{control_, POLLIN, 0}, {caughtPipe[0], POLLIN, 0}};
      poll(inputs, 2, -1);
      await(0, 0);
      if (inputs[0].revents == 0) continue;
      const std::string line = readLine(control_);
      if (line.empty()) return ended;
      if (!relay_.pass(line.c_str())) refuseLook(control_, line);
    }
  }

  // Leaves it a zombie. macOS may answer for a child that has only stopped, and keeps more than 8 bits of a status.
  bool sayEnd() const {
    siginfo_t child{};
    if (waitid(P_PID, static_cast<id_t>(command_), &child, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
    const bool killed = child.si_code == CLD_KILLED || child.si_code == CLD_DUMPED;
    if (child.si_pid != command_ || (!killed && child.si_code != CLD_EXITED)) return false;
    dprintf(control_, "%s %d\n", killed ? "killed" : "exited", child.si_status & 0xff);
    return true;
  }

  // Notes the signals that come before that one.
  std::optional<Relay::Copy> await(int number, int waitMs) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(waitMs);
    for (;;) {
      for (Caught caught{}; read(caughtPipe[0], &caught, sizeof caught) == sizeof caught;) {
        const Relay::Copy copy{isFromTerminal(caught)};
        if (caught.number == number) return copy;
        relay_.note(caught.number, copy, caught.sender);
      }
      if (std::chrono::steady_clock::now() >= until) return std::nullopt;
      pollfd input{caughtPipe[0], POLLIN, 0};
      poll(&input, 1, 1);
    }
  }

  const int control_;
  const pid_t command_;
  Relay relay_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "--trace") --argc, ++argv;
  if (argc < 2) return 125;
  const int control = takeControl(argv[1]);
  if (argc == 2) {
    for (std::string line; !(line = readLine(control)).empty();) refuseLook(control, line);
    return 0;
  }
  Program program;
  if (!program.load(control, argv + 2)) return 125;
  int channel = -1;
  const pid_t command = program.forkHeld(control, channel);
  if (command < 0 || !catchSignals()) return 125;
  Launch(control, command).run(channel);
  return 0;
}
