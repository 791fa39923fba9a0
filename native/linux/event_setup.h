// Turns process events on for a tree that has just been found, if they are allowed and fit our share of descriptors.
#pragma once

#include "linux/discovery.h"

namespace procscope {

// Sets `context.lives`, or reports why not.
void startProcessEvents(Context& context, Family& family, Discovery& discovery);

}  // namespace procscope
