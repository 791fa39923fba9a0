#include "launcher/relay.h"

#include <signal.h>
#include <unistd.h>

#include <cstdio>

namespace procscope {

namespace {

// A command may signal its parent, which is us alone. Had it signalled its group, the host would tell within this time.
constexpr std::chrono::milliseconds kHostDelay{300};

}  // namespace

void Relay::note(int number, Copy copy, pid_t sender) {
  copies_[number] = {copy, sender == command_ ? Clock::now() + kHostDelay : Clock::time_point::max()};
}

std::optional<Relay::Copy> Relay::takeCopy(int number, bool mayFollow) {
  const auto noted = copies_.extract(number);
  if (noted && Clock::now() < noted.mapped().expiry) return noted.mapped().copy;
  return takePending_(number, mayFollow ? 10 : 0);
}

bool Relay::pass(const char* line) {
  int command = 0, number = 0, always = 0;
  if (std::sscanf(line, "pass %d %d %d", &command, &number, &always) != 3 || command <= 0) return false;

  // A service manager stops its processes one by one, so our copy may come a little after the host's.
  const auto copy = takeCopy(number, always == 0 && (number == SIGTERM || number == SIGINT || number == SIGHUP));
  if (!copy || always != 0) {
    kill(command, number);
    return true;
  }

  const pid_t group = getpgid(command);
  if (group == getpgrp()) return true;
  if (group == command && getpgrp() == getppid()) {
    // In the host's place it would have led the signalled group, and not a new one. `timeout` is such a command.
    kill(-group, number);
  } else if (!copy->isFromTerminal) {
    // It has left the terminal's reach, but a sender may have named the host as well as the group.
    kill(command, number);
  }
  return true;
}

}  // namespace procscope
