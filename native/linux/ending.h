// What a process may have used after its last reading, when it was reaped before we could read it again.
#pragma once

#include "core/accounts.h"
#include "linux/read/process_reader.h"
#include "linux/tree/tree.h"

namespace procscope {

// The times are on the monotonic clock.
struct LastSeen {
  double readMs;  // its CPU time
  double goneMs;
  double schedulerTickMs;
  bool amongAllEvents;  // otherwise a surplus may be that of processes that were missed
};

// Fills in the estimates of `ending`, from the events of the process.
void estimateEnding(const Tree::Process& process, const ProcessReader& reader, const LastSeen& seen,
                    Accounts::Ending& ending);

}  // namespace procscope
