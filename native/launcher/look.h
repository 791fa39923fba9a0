// A short look, with ptrace, at the system calls of one thread.
#pragma once

#include <sys/types.h>

#include <map>
#include <tuple>

namespace procscope {

struct Look {
  enum class Return { Unseen, AtOnce, Later };

  // How often each was seen: the call's number, how it returned, and with which error number, or 0.
  std::map<std::tuple<long, Return, int>, int> calls;
  int refusal = 0;  // an error number
};

// Slows the thread for at most about 10 ms. SIGCHLD must be blocked, and may be consumed.
// `maySeize` is false only to test the way that WSL 1 may need.
Look lookAt(pid_t pid, pid_t tid, bool maySeize);

}  // namespace procscope
