#include "linux/kernel/real_control.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>

#include "linux/kernel/descriptor.h"

namespace procscope {

namespace {

// Newer than many systems' headers.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;

struct Pidfd final : Control::Held {
  explicit Pidfd(Descriptor opened) : descriptor(std::move(opened)) {}
  Descriptor descriptor;
};

class RealControl final : public LinuxControl {
 public:
  RealControl(std::unique_ptr<Kernel> kernel, int signal) : kernel_(std::move(kernel)), chosen_(signal) {}

  Pid self() const override { return kernel_->features.self; }
  std::uint64_t namespaceId() const override {
    struct stat file {};
    return stat("/proc/self/ns/pid", &file) == 0 ? file.st_ino : 0;
  }
  double monotonicMs() override { return kernel_->monotonicMs(); }
  std::uint64_t startOfNewborn() override {
    return static_cast<std::uint64_t>(monotonicMs() / kernel_->features.tickMs);
  }
  void sleep(double ms) override { Sleeper::create()->sleep(ms); }

  std::vector<Pid> listProcesses() override { return kernel_->listProcesses(); }
  Read<Stat> readStat(Pid pid) override { return kernel_->readStat(pid); }
  std::vector<ThreadStat> readThreadStats(Pid pid) override { return kernel_->readThreadStats(pid); }
  bool exists(Pid pid) override { return kill(static_cast<pid_t>(pid), 0) == 0 || errno == EPERM; }

  std::unique_ptr<Held> hold(Pid pid) override {
    Descriptor pidfd(kernel_->features.pidfds ? static_cast<int>(syscall(kPidfdOpen, pid, 0)) : -1);
    return pidfd ? std::make_unique<Pidfd>(std::move(pidfd)) : nullptr;
  }

  Delivery send(Pid pid, const Held* held, Signal signal) override {
    const int numbers[] = {SIGSTOP, SIGCONT, chosen_, SIGKILL};
    const int number = numbers[static_cast<int>(signal)];
    const long result = held != nullptr ? syscall(kPidfdSendSignal, static_cast<const Pidfd*>(held)->descriptor.get(),
                                                  number, nullptr, 0)
                                        : kill(static_cast<pid_t>(pid), number);
    if (result == 0) return Delivery::Sent;
    return errno == ESRCH ? Delivery::Gone : Delivery::Denied;
  }

  std::optional<std::uint64_t> swapTag(Pid pid, std::uint64_t limit) override {
    const auto target = static_cast<pid_t>(pid);
    // Root could raise a hard limit, which is not ours to do.
    rlimit old{};
    if (!kernel_->features.tags || prlimit(target, RLIMIT_RSS, nullptr, &old) != 0) return std::nullopt;
    const rlimit wanted{limit, old.rlim_max};
    if (prlimit(target, RLIMIT_RSS, &wanted, &old) != 0) return std::nullopt;
    return old.rlim_cur;
  }

 private:
  const std::unique_ptr<Kernel> kernel_;
  const int chosen_;
};

}  // namespace

std::unique_ptr<Control> openControl(std::unique_ptr<Kernel> kernel, int signal) {
  if (!kernel->features.ownPids) {
    throw Failure("ERR_SAMPLING_FAILED",
                  "/proc belongs to another PID namespace, so a signal could reach the wrong process. "
                  "Mount our own, as `unshare --mount-proc` does");
  }
  return std::make_unique<RealControl>(std::move(kernel), signal);
}

}  // namespace procscope
