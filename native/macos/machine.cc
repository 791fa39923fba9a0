// What the samplers of one Node environment share on macOS.
#include <algorithm>

#include "macos/control.h"
#include "macos/source.h"
#include "posix/killer.h"

namespace procscope {

namespace {

double ageMsOf(const Entry& entry) {
  return std::max(0.0, (static_cast<double>(wallClockUs()) - static_cast<double>(entry.startUs)) / 1e3);
}

class MacMachine final : public Machine {
 public:
  explicit MacMachine(const Settings& settings) : features_(MacFeatures::probe(settings)) {}

  Capabilities capabilities() const override { return features_.toCapabilities(); }
  Hardware hardware() const override { return {features_.processors, ""}; }

  // The figures of another user's process are unknown.
  std::vector<Listing> list(const std::vector<Pid>& pids) override {
    std::vector<Listing> listings;
    for (const Pid pid : pids.empty() ? listPids() : pids) {
      const Read<Entry> entry = readEntry(pid);
      if (!entry) continue;
      const Read<Usage> usage = readUsage(pid, features_.tickMs);
      if (usage.failedWith(ReadError::Absent)) continue;
      const double rssBytes = !usage ? kUnknown : usage->exited ? 0 : usage->rssBytes;
      listings.push_back({static_cast<double>(pid), static_cast<double>(entry->ppid),
                          static_cast<double>(entry->startUs), ageMsOf(*entry), usage ? usage->cpu.totalMs : kUnknown,
                          usage ? usage->reaped.totalMs : kUnknown, rssBytes, monotonicMs()});
    }
    return listings;
  }

  std::unique_ptr<HeldProcess> hold(Pid pid, const std::vector<int>&) override {
    auto held = std::make_unique<MacHeld>();
    held->hostsReaped = readUsage(ownPid(), features_.tickMs).value_or(Usage()).reaped;
    const Read<Entry> entry = readEntry(pid);
    const Read<Usage> usage = readUsage(pid, features_.tickMs);
    if (!entry || !usage) return nullptr;
    held->ageMs = ageMsOf(*entry);
    held->first = {*entry, *usage, readArguments(pid)};
    return held;
  }

  std::unique_ptr<Killer> createKiller(const std::vector<Seed>& seeds, int signal) override {
    return std::make_unique<PosixKiller>(openControl(signal), seeds);
  }

  std::unique_ptr<Source> createSource(const Options& options, Tracker& tracker, const Stopwatch& clock) override {
    if (options.service()) {
      throw Failure("ERR_UNSUPPORTED_PLATFORM", "the services of launchd cannot be followed; give a pid or a name");
    }
    return std::make_unique<MacSource>(features_, options, tracker, clock);
  }

 private:
  const MacFeatures features_;
};

}  // namespace

std::shared_ptr<Machine> Machine::open(const Settings& settings) { return std::make_shared<MacMachine>(settings); }

}  // namespace procscope
