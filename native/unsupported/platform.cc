// Lets the package build where it cannot sample. Machine::open fails, so nothing else here is ever called.
#include "core/source.h"

namespace procscope {

namespace {
[[noreturn]] void refuse() {
  throw Failure("ERR_UNSUPPORTED_PLATFORM", "procscope runs on Linux, WSL, Windows and macOS");
}
}  // namespace

std::shared_ptr<Machine> Machine::open(const Settings&) { refuse(); }
std::unique_ptr<Sleeper> Sleeper::create() { refuse(); }
double monotonicMs() { refuse(); }
double threadCpuMs() { refuse(); }
void becomeSamplingThread() { refuse(); }

}  // namespace procscope
