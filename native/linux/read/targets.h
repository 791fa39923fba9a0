// Turns what the caller asked for into the processes at the top of the tree.
#pragma once

#include <vector>

#include "core/source.h"
#include "linux/read/process_table.h"

namespace procscope {

// Those of the pids in the options that can be watched. Each of the others is reported as missing.
std::vector<Pid> checkTargets(Kernel& kernel, const Options& options, Tracker& tracker);
// Those that a service has, or that have a name. Of the latter, none if there has been no scan since `seenScan`.
std::vector<Pid> findByName(Kernel& kernel, ProcessTable& table, const Options& options, bool fresh,
                            unsigned long& seenScan);

}  // namespace procscope
