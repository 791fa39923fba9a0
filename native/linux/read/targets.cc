#include "linux/read/targets.h"

#include <cmath>

namespace procscope {

std::vector<Pid> checkTargets(Kernel& kernel, const Options& options, Tracker& tracker) {
  std::vector<Pid> targets;
  for (const Pid pid : pidsOf(options.target)) {
    const auto stat = kernel.readStat(pid);
    // /proc answers for a thread id too, though it lists none.
    const double owner = stat ? kernel.readStatus(pid, 0).tgid : kUnknown;
    kernel.throwIfShort();
    if (stat.failedWith(ReadError::Transient)) {
      throw Failure("ERR_SAMPLING_FAILED", "cannot make sense of /proc/" + std::to_string(pid) + "/stat");
    }
    if (kernel.isHidden(pid, stat)) {
      tracker.missing(pid, "ERR_ACCESS_DENIED");
    } else if (!std::isnan(owner) && owner != pid) {
      tracker.missing(pid, "ERR_NOT_A_PROCESS", static_cast<Pid>(owner));
    } else if (!stat || (stat->exited() && !options.command())) {
      tracker.missing(pid, "ERR_NO_SUCH_PROCESS");
    } else {
      targets.push_back(pid);
    }
  }
  return targets;
}

std::vector<Pid> findByName(Kernel& kernel, ProcessTable& table, const Options& options, bool fresh,
                            unsigned long& seenScan) {
  if (options.service()) return kernel.listService(options.service()->name);
  const auto matches = [&](Pid pid, const ProcessTable::Entry& entry) {
    return pid != kernel.features.self && entry.isNamed(options.named()->name);
  };
  return table.poll(kernel, {true, fresh, matches}, seenScan);
}

}  // namespace procscope
