#pragma once

#include <atomic>
#include <thread>

#include "check.h"
#include "core/accounts.h"
#include "core/capture.h"
#include "core/pacer.h"
#include "core/tracker.h"
#include "decoded.h"

namespace procscope {

inline ProcessReading used(double totalMs, double userMs = 0, double kernelMs = 0) {
  ProcessReading reading;
  reading.cpu = {totalMs, userMs, kernelMs};
  return reading;
}

TEST("pacer: keeps to a grid, and skips what it missed") {
  Pacer pacer(10, 100, 0, 0);
  CHECK(pacer.nextDeadline(3, 0) == 10);
  CHECK(pacer.nextDeadline(14, 0) == 20);
  CHECK(pacer.nextDeadline(5025, 0) == 5030);
  CHECK(pacer.nextDeadline(5031, 0) == 5040);
  CHECK(pacer.late() == 1 && pacer.throttled() == 0);
}

TEST("pacer: holds costly samples to the budget, and recovers") {
  Pacer pacer(10, 10, 0, 0);
  double nowMs = 0;
  double spentMs = 0;
  while (nowMs < 100'000) nowMs = pacer.nextDeadline(nowMs + 5, spentMs += 5);
  CHECK(spentMs / nowMs > 0.099 && spentMs / nowMs < 0.102);
  CHECK(pacer.throttled() > 1000);
  CHECK(pacer.nextDeadline(nowMs, spentMs) == nowMs + 10);
}

TEST("meter: starts at the first reading, never falls, and keeps the split within the total") {
  Meter<ProcessReading> meter(false);
  meter.update(used(1009, 500, 500), 0);
  CHECK(meter.cpu().totalMs == 0);
  meter.update(used(1013, 510, 510), 0);
  CHECK(meter.cpu().totalMs == 4 && meter.cpu().userMs == 2 && meter.cpu().kernelMs == 2);
  CHECK(!meter.update(used(900, 400, 400), 0));
  meter.update(used(1109, 510, 590), 0);
  CHECK(meter.cpu().totalMs == 100 && meter.cpu().userMs == 10 && meter.cpu().kernelMs == 90);
}

TEST("meter: a count starts when it is first known and never falls, and a gauge is passed on as it is") {
  Meter<ProcessReading> meter(false);
  const auto after = [&meter](double pageFaults, double rssBytes) {
    ProcessReading reading;
    reading.pageFaults = pageFaults;
    reading.rssBytes = rssBytes;
    meter.update(reading, 0);
    RecordWriter out;
    meter.writeIfChanged(out, Record::Process, 1);
    return decode(out, Record::Process);
  };
  CHECK(std::isnan(after(kUnknown, 70).at(0)["pageFaults"]));
  CHECK(after(100, 70).at(0)["pageFaults"] == 0 && after(105, 70).at(0)["pageFaults"] == 5);
  CHECK(after(90, 70).empty() && after(kUnknown, 70).empty());
  CHECK(after(105, 13).at(0)["rssBytes"] == 13 && std::isnan(after(105, kUnknown).at(0)["rssBytes"]));
}

inline Accounts::Reading reaped(double ms) { return {{ms, ms, 0}}; }

inline double settle(Accounts& accounts, const std::vector<Accounts::Balance>& balances) {
  double sumMs = 0;
  for (const auto& share : accounts.settle(balances, true).unattributed) sumMs += share.cpu.totalMs;
  return sumMs;
}

TEST("accounts: a child that is reaped just after its parent was read is not counted twice") {
  Accounts accounts(10);
  accounts.open(1, kOutside, {});
  accounts.open(2, 1, {});
  accounts.read(1, reaped(30));
  const auto balances = accounts.unsettled();
  CHECK(accounts.contributors(balances) == std::vector<ProcessId>{2});
  accounts.close(2, {1, {1000, 1000, 0}});
  CHECK(settle(accounts, balances) == 0);
  accounts.read(1, reaped(1040));
  CHECK(settle(accounts, accounts.unsettled()) == 40);
  CHECK(accounts.unsettled().empty());
}

TEST("accounts: pass on all the time of a possible orphan, and none of a child that was not waited for") {
  Accounts accounts(10);
  accounts.open(1, kOutside, {});
  accounts.open(2, 1, reaped(500));
  for (const ProcessId child : {3, 4}) accounts.open(child, 2, {});
  accounts.close(3, {2, {1000, 1000, 0}});
  accounts.close(4, {std::nullopt, {15, 15, 0}});
  accounts.read(2, reaped(500));
  accounts.read(1, reaped(20));
  CHECK(settle(accounts, accounts.unsettled()) == 5);
  accounts.read(2, reaped(600));
  CHECK(settle(accounts, accounts.unsettled()) == 80);
}

TEST("tracker: writes nothing but the tick for what did not change") {
  Tracker tracker;
  RecordWriter out;
  const ProcessRef process = tracker.spawn({7, 1, nullptr, {"a", std::nullopt}, 0, true});
  tracker.update(process, used(5), 0);
  tracker.flush(out, {});
  out.clear();
  tracker.update(process, used(5), 0);
  tracker.flush(out, {});
  CHECK(decode(out, Record::Process).empty() && decode(out, Record::Tick).at(0).numbers[1] == 5);
}

TEST("tracker: refuses a tree past its limits, and counts only what is alive") {
  const auto countUntilRefused = [](auto add) {
    for (int count = 0;; ++count) {
      try {
        add();
      } catch (const Failure& failure) {
        return std::string(failure.code) == "ERR_TREE_TOO_LARGE" ? count : -1;
      }
    }
  };
  Tracker tracker;
  const ProcessRef ended = tracker.spawn({});
  tracker.exit(tracker.startThread(ended, 1, true));
  tracker.startThread(ended, 2, true);
  tracker.exit(ended, 0);
  const ProcessRef process = tracker.spawn({});
  CHECK(countUntilRefused([&] { tracker.startThread(process, 1, true); }) == 200'000);
  CHECK(countUntilRefused([&] { tracker.spawn({}); }) == 49'999);
}

// Starts and ends ten processes of 1 ms on each sample, and never sleeps.
class Churn final : public Machine {
 public:
  std::atomic<long> processes{0};

  Capabilities capabilities() const override { return {}; }
  std::vector<Listing> list(const std::vector<Pid>&) override { return {}; }
  Hardware hardware() const override { return {}; }
  std::unique_ptr<Source> createSource(const Options&, Tracker& tracker, const Stopwatch&) override {
    return std::make_unique<Churning>(tracker, processes);
  }

 private:
  struct Churning final : Source {
    Churning(Tracker& to, std::atomic<long>& counter) : tracker(to), count(counter) {}
    void start() override {}
    bool ended() const override { return false; }
    Capabilities capabilities() const override { return {}; }
    double sample(bool) override {
      for (int i = 0; i < 10; ++i, ++count) {
        const ProcessRef process = tracker.spawn({7, 1, nullptr, {"a", std::string(1000, 'x')}, 0, true});
        tracker.update(process, used(1), 0);
        tracker.exit(process, 0);
      }
      return 0;
    }
    Tracker& tracker;
    std::atomic<long>& count;
  };
};

TEST("capture: stays bounded while nobody takes its records, and loses no CPU time") {
  const auto machine = std::make_shared<Churn>();
  Options options;
  options.intervalMs = 0.001;
  options.cpuBudgetPercent = 100;
  std::atomic<int> calls{0};
  Capture capture(machine, options, [&] { ++calls; });
  while (machine->processes < 50'000) std::this_thread::yield();
  CHECK(calls == 1);

  capture.stop();
  RecordWriter all, batch;
  while (all.bytes() == 0 || all.words().back() != static_cast<double>(Record::End)) {
    capture.take(batch);
    all.append(batch);
  }
  const std::vector<double> tick = decode(all, Record::Tick).back().numbers;
  CHECK(all.bytes() < 12'000'000);
  CHECK(tick[1] == static_cast<double>(machine->processes));
  CHECK(tick[4] > 30'000 && tick[6] > 3000);
}

}  // namespace procscope
