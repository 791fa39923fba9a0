#include "macos/control.h"

#include <signal.h>

#include <cerrno>

#include "core/source.h"
#include "macos/system.h"

namespace procscope {

namespace {

class MacControl final : public Control {
 public:
  explicit MacControl(int signal) : chosen_(signal) {}

  Pid self() const override { return ownPid(); }
  double monotonicMs() override { return procscope::monotonicMs(); }
  std::uint64_t startOfNewborn() override { return wallClockUs(); }
  void sleep(double ms) override { Sleeper::create()->sleep(ms); }

  std::vector<Pid> listProcesses() override { return listPids(); }
  bool exists(Pid pid) override { return kill(static_cast<pid_t>(pid), 0) == 0 || errno == EPERM; }

  Read<Standing> read(Pid pid) override {
    const Read<Entry> entry = readEntry(pid);
    if (!entry) return entry.error();
    return Standing{entry->name, entry->ppid, entry->startUs, entry->exited};
  }

  StopState readMotion(Pid pid, std::uint64_t start) override {
    const Read<Entry> entry = readEntry(pid);
    if (!entry || entry->startUs != start || entry->exited) return StopState::Stopped;
    // The status is set by the sender, before the threads have stopped. If it is not, an exec has lost the signal.
    if (!entry->stopped) send(pid, nullptr, Signal::Stop);
    return entry->stopped && !readTask(pid).value_or(TaskCounts()).isRunning ? StopState::Stopped : StopState::Running;
  }

  Delivery send(Pid pid, const Held*, Signal signal) override {
    const int numbers[] = {SIGSTOP, SIGCONT, chosen_, SIGKILL};
    if (kill(static_cast<pid_t>(pid), numbers[static_cast<int>(signal)]) == 0) return Delivery::Sent;
    return errno == ESRCH ? Delivery::Gone : Delivery::Denied;
  }

 private:
  const int chosen_;
};

}  // namespace

std::unique_ptr<Control> openControl(int signal) { return std::make_unique<MacControl>(signal); }

}  // namespace procscope
