// Names the system calls of a thread by stopping it a few times and reading its instruction pointer.
//
//   says   ready PROTECTION        first, as suspender.h numbers it; 0 if the probe failed
//   hears  look PID TID
//   says   named CALL COUNT        for each call that it was found in
//   says   looked REFUSAL STOPS    an error number or 0, and how often it was stopped
#pragma once

#include "launcher/windows/control.h"

namespace procscope {

// Returns an exit code, once the host has gone.
int serveLooks(const Control& control, bool useStateChange);

}  // namespace procscope
