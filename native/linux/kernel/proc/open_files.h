// Reads what a process has open, from /proc alone: to follow a link could block on a network's file system.
#pragma once

#include <optional>

#include "linux/kernel/proc/procfs.h"

namespace procscope {

// Unknown when it fails.
double countDescriptors(ProcFs& proc, Pid pid);
// Of at most a few hundred.
std::optional<DescriptorKinds> readDescriptorKinds(ProcFs& proc, Pid pid);
std::vector<std::uint64_t> readStreams(ProcFs& proc, Pid pid);
std::optional<std::uint64_t> readPeer(int descriptor);

}  // namespace procscope
