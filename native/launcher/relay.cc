#include "launcher/relay.h"

#include <signal.h>
#include <unistd.h>

#include <cstdio>

namespace procscope {

bool relaySignal(const char* line) {
  int command = 0, number = 0, always = 0;
  if (std::sscanf(line, "pass %d %d %d", &command, &number, &always) != 3 || command <= 0) return false;

  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, number);
  siginfo_t copy{};
  // A service manager stops its processes one by one, so our copy may come a little after the host's.
  const bool mayFollow = always == 0 && (number == SIGTERM || number == SIGINT || number == SIGHUP);
  const timespec patience{0, mayFollow ? 10'000'000 : 0};
  if (sigtimedwait(&wanted, &copy, &patience) != number || always != 0) {
    kill(command, number);
    return true;
  }

  const pid_t group = getpgid(command);
  if (group == getpgrp()) return true;
  if (group == command && getpgrp() == getppid()) {
    // In the host's place it would have led the signalled group, and not a new one. `timeout` is such a command.
    kill(-group, number);
  } else if (copy.si_code != SI_KERNEL) {
    // It has left the terminal's reach, but a sender may have named the host as well as the group.
    kill(command, number);
  }
  return true;
}

}  // namespace procscope
