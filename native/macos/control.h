// The Control of macOS. It has no holds and no tags.
#pragma once

#include "posix/control.h"

namespace procscope {

// `signal` is the number of Signal::Chosen.
std::unique_ptr<Control> openControl(int signal);

}  // namespace procscope
