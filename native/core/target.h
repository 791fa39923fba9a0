// What a capture follows. The kinds are those of NativeTarget in lib/sampling/addon.ts.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/readings.h"

namespace procscope {

using Pids = std::vector<Pid>;

// Every process with that name, also those that start later.
struct Named {
  std::string name;
};

// The processes of a Windows service or a systemd unit, also after a restart.
struct Service {
  std::string name;
};

// A command that `launch` started. The capture ends with it.
struct Command {
  Pid pid = 0;
  Pid launcher = 0;  // holds the command back until the first sample; 0 when it was spawned directly
  Program program;
  int journal = -1;  // the launcher's own descriptor of it
  bool traced = false;
};

// Every visible process.
struct Everything {};

using Target = std::variant<Pids, Named, Service, Command, Everything>;

// Those that the target names by pid.
inline Pids pidsOf(const Target& target) {
  if (const auto* const command = std::get_if<Command>(&target)) return {command->pid};
  const auto* const pids = std::get_if<Pids>(&target);
  return pids != nullptr ? *pids : Pids();
}

}  // namespace procscope
