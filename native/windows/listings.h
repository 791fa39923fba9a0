// Machine::list on Windows. A process that can be opened costs no snapshot of the machine.
#pragma once

#include <vector>

#include "core/source.h"
#include "windows/features.h"
#include "windows/shared_snapshot.h"

namespace procscope {

std::vector<Listing> listProcesses(System& system, SharedSnapshot& snapshots, const WindowsFeatures& features,
                                   const Pids& pids);

}  // namespace procscope
