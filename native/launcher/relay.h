// Passes on the signals that `procscope run` gets, without doubling those that were sent to its whole group.
#pragma once

namespace procscope {

// Acts on the line "pass PID SIGNAL ALWAYS", and returns false for any other. The evidence is our own copy of a
// group's signal, so it must stay blocked, and nothing else may consume it.
bool relaySignal(const char* line);

}  // namespace procscope
