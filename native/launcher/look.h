// A short look, with ptrace, at the system calls of one thread.
#pragma once

#include <sys/types.h>

#include "launcher/calls.h"

namespace procscope {

// Slows the thread for at most about 10 ms. SIGCHLD must be blocked, and may be consumed.
// `maySeize` is false only to test the way that WSL 1 may need.
Look lookAt(pid_t pid, pid_t tid, bool maySeize);

}  // namespace procscope
