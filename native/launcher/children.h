// Waits for all that reports to the launcher: the command, the orphans that it adopts, and the threads that it traces.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "launcher/journal.h"
#include "launcher/tracer.h"

namespace procscope {

class Children {
 public:
  enum class Report { None, Handled, NotYet };

  Children(pid_t command, Journal& journal) : command_(command), journal_(journal) {}

  // Handles one report. The command is left a zombie, and nothing is handled after its end. `tracer` may be null.
  Report serve(Tracer* tracer);
  const std::optional<siginfo_t>& commandEnd() const { return commandEnd_; }

 private:
  void noteZombie(const siginfo_t& child, std::uint64_t peakKib);

  const pid_t command_;
  Journal& journal_;
  std::optional<siginfo_t> commandEnd_;
};

}  // namespace procscope
