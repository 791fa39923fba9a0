// What the samplers of one Node environment share on Linux, and the Sources that it makes of the real kernel.
#include "core/source.h"
#include "linux/kernel/real_control.h"
#include "linux/kernel/real_kernel.h"
#include "linux/read/held.h"
#include "linux/read/listings.h"
#include "linux/read/snapshot.h"
#include "linux/source.h"
#include "posix/killer.h"

namespace procscope {

namespace {

class LinuxMachine final : public Machine {
 public:
  explicit LinuxMachine(const Settings& settings) : kernel_(settings) {}

  Capabilities capabilities() const override { return kernel_.provenFeatures().toCapabilities(); }

  Hardware hardware() const override { return {kernel_.features().processors, "", kernel_.features().ownPids}; }

  std::vector<Listing> list(const std::vector<Pid>& pids) override { return listings_.list(*kernel_.connect(), pids); }

  std::unique_ptr<HeldProcess> hold(Pid pid, const std::vector<int>& streams) override {
    const auto kernel = kernel_.connect();
    auto held = LinuxHeld::read(*kernel, pid, streams);
    if (!held) kernel->throwIfShort();
    return held;
  }

  std::unique_ptr<Killer> createKiller(const std::vector<Seed>& seeds, int signal) override {
    return std::make_unique<PosixKiller>(openControl(kernel_.connect(), signal), seeds);
  }

  std::unique_ptr<Source> createSource(const Options& options, Tracker& tracker, const Stopwatch& clock) override {
    if (options.snapshot) return std::make_unique<SnapshotSource>(kernel_.connect(), table_, options, tracker);
    return std::make_unique<LinuxSource>(kernel_.connect(), table_, options, tracker, clock);
  }

 private:
  RealKernel kernel_;
  ProcessTable table_;
  Listings listings_;
};

}  // namespace

std::shared_ptr<Machine> Machine::open(const Settings& settings) { return std::make_shared<LinuxMachine>(settings); }

}  // namespace procscope
