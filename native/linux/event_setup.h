// Turns process events on for a tree that has just been found: those of its threads if they fit our share of
// descriptors, or else those of the whole machine, if either is allowed.
#pragma once

#include "linux/admission.h"

namespace procscope {

// Returns the reason for a gap, or null.
const char* startProcessEvents(Kernel& kernel, const Options& options, Tree& tree, Discovery& discovery,
                               Admission& admission, Reconciler& reconciler);

}  // namespace procscope
