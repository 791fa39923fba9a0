// Reads the limits of a cgroup, of version 1 or 2, where systemd and container runtimes mount them.
#pragma once

#include <optional>
#include <string_view>

#include "core/resources.h"

namespace procscope {

bool cgroupsAreMounted();
// `membership` is the text of /proc/PID/cgroup. Nothing if the cgroup has been removed, or lies outside our view.
std::optional<CgroupReading> readCgroup(std::string_view membership);

}  // namespace procscope
