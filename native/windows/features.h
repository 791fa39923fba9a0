// Which optional parts of Windows work here. Wine answers many calls with zeros, and one with the wrong process's
// times, so each part is chosen by seeing it give a right answer.
#pragma once

#include "core/source.h"
#include "windows/shared_snapshot.h"
#include "windows/system.h"

namespace procscope {

struct WindowsFeatures {
  bool handleTimes = false;  // another process's times, through a handle
  bool handleMemory = false;
  bool threadTimes = false;  // through a thread's handle
  bool cycles = false;       // in snapshots
  bool cycleTimes = false;   // they grow at `cyclesPerMs`
  bool commandLines = false;
  bool threadNames = false;
  bool threadStates = false;  // with wait reasons and context switches
  bool io = false;
  bool faults = false;
  bool descriptors = false;   // the count of handles
  bool processEvents = true;  // a job object; known only once `launch` has tried
  double cyclesPerMs = 0;

  static WindowsFeatures probe(System& system, SharedSnapshot& snapshots, const Machine::Settings& settings);
  Capabilities toCapabilities() const;
};

}  // namespace procscope
