// The Control of the machine that we run on.
#pragma once

#include <memory>

#include "linux/kernel/control.h"

namespace procscope {

// `signal` is the number of Signal::Chosen. Throws Failure if the pids of /proc are not those that signals take.
std::unique_ptr<Control> openControl(std::unique_ptr<Kernel> kernel, int signal);

}  // namespace procscope
