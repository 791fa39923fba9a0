// What Windows gives between snapshots, and what cycles add to them.
#pragma once

#include <random>

#include "windows/listings.h"
#include "windows_cases.h"

namespace procscope {

inline FakeProcess& addWithThreads(FakeWindows& system, Pid pid, Pid count) {
  FakeProcess& process = system.add({pid, 4, 1, u"app.exe", 1000});
  process.threads.clear();
  for (Pid tid = 0; tid < count; ++tid) process.threads.push_back({1000 * pid + tid, 100});
  return process;
}

inline void charge(FakeProcess& process, std::size_t thread, std::uint64_t ms) {
  process.threads.at(thread).kernelMs += ms;
  process.kernelMs += ms;
}

TEST("windows: a thread that starts to run is found and read at each sample, and its 499 idle fellows are not") {
  FakeWindows system;
  FakeProcess& process = addWithThreads(system, 100, 500);
  WindowsRig rig(system, watching({100}));
  const int queries = system.queries;
  system.threadReads = 0;
  rig.sample(false);
  CHECK(system.threadReads == 0);
  for (int sample = 1; sample <= 10; ++sample) {
    charge(process, 250, 16);
    system.threadReads = 0;
    rig.sample(false);
    CHECK(rig.records(Record::Thread).size() == 1 && rig.records(Record::Thread)[0]["kernelMs"] == 16 * sample);
    CHECK(sample == 1 || system.threadReads == 1);
  }
  CHECK(system.queries == queries);
}

TEST("windows: time of a thread that no snapshot has listed costs one search") {
  FakeWindows system;
  FakeProcess& process = addWithThreads(system, 100, 50);
  WindowsRig rig(system, watching({100}));
  process.threads.push_back({7});
  system.threadReads = 0;
  for (int sample = 0; sample < 10; ++sample) {
    charge(process, 50, 16);
    rig.sample(false);
  }
  CHECK(system.threadReads == 50 && rig.records(Record::Tick)[0].numbers[1] == 160);
  rig.sample(true);
  CHECK(rig.records(Record::Thread).at(0)["kernelMs"] == 160);
}

TEST("windows: a starting thread that is listed with its process's time, as by Wine, is given none of it") {
  FakeWindows system;
  FakeProcess& process = addWithThreads(system, 100, 1);
  WindowsRig rig(system, watching({100}));
  process.threads.push_back({7, process.userMs});
  rig.sample(true);
  CHECK(rig.records(Record::Thread).empty());
  process.threads[1].userMs = 0;
  charge(process, 1, 16);
  rig.sample(true);
  CHECK(rig.records(Record::Thread).size() == 1 && rig.records(Record::Thread)[0]["cpuMs"] == 16);
}

TEST("windows: handles, shared memory and the machine's idle time are read once a second") {
  FakeWindows system;
  system.add({0, 0, 0, u"", 0, 7000});
  FakeProcess& process = system.add({100, 4, 1, u"app.exe", 0, 0, 1, 40'000'000});
  WindowsRig rig(system, watching({100}));
  const std::vector<double> first = rig.records(Record::Resources).at(0).numbers;
  CHECK(first[1] == 150 && first[5] == 30'000'000);
  process.handles = 900;
  rig.sample(true);
  CHECK(rig.records(Record::Resources).empty());
  rig.clock = Stopwatch(monotonicMs() - 2000);
  rig.sample(true);
  CHECK(rig.records(Record::Resources).at(0).numbers[1] == 900 && rig.records(Record::Load).at(0).numbers[1] == 7000);
}

TEST("windows: a thread id with a new owner gives the old thread none of its time") {
  FakeWindows system;
  FakeProcess& process = addWithThreads(system, 100, 1);
  WindowsRig rig(system, watching({100}));
  process.threads[0].createTime = 77;
  charge(process, 0, 500);
  rig.sample(false);
  CHECK(rig.records(Record::Thread).empty());
}

TEST("windows: where a process's handle gives no times, its running threads give its total") {
  FakeWindows system;
  system.handlesLie = true;
  FakeProcess& process = addWithThreads(system, 100, 3);
  WindowsRig rig(system, watching({100}));
  for (const bool withSnapshot : {true, false, true, false, false}) {
    charge(process, 1, withSnapshot ? 20 : 100);
    rig.sample(withSnapshot);
    CHECK(rig.records(Record::Tick)[0].numbers[1] == static_cast<double>(process.kernelMs));
  }
  CHECK(!rig.source.partial());
}

TEST("windows: between snapshots, samples are partial while a process that cannot be opened is busy") {
  FakeWindows system;
  FakeProcess& process = addWithThreads(system, system.refusedPid = 100, 1);
  WindowsRig rig(system, watching({100}));
  const auto partialAfter = [&](std::uint64_t ms) {
    charge(process, 0, ms);
    rig.sample(true);
    CHECK(!rig.source.partial());
    rig.sample(false);
    return rig.source.partial();
  };
  CHECK(partialAfter(300) && !partialAfter(0) && partialAfter(16));
}

TEST("windows: the probe rejects thread handles that give the caller's times, and a wrong rate of cycles") {
  FakeWindows system;
  addWithThreads(system, 100, 1);
  const WindowsFeatures right = WindowsRig(system, watching({100})).features;
  CHECK(right.threadTimes && right.cycleTimes && right.handleMemory);
  system.threadHandlesLie = true;
  system.cyclesPerMs *= 1.5;
  const WindowsFeatures wrong = WindowsRig(system, watching({100})).features;
  CHECK(!wrong.threadTimes && !wrong.cycleTimes && wrong.cycles);
}

struct Estimated {
  double totalMs = 0, estimatedMs = 0;
};

// Each of 200 helpers runs for 2 ms between any two of 100 snapshots, and is charged a tick with that chance.
inline Estimated estimateHelpers(double chanceOfTick, bool besideBusyProcess) {
  FakeWindows system;
  FakeProcess& root = system.add({100, 4});
  for (Pid pid = 104; pid <= 900; pid += 4) system.add({pid, 100, 2});
  WindowsRig rig(system, watching({100}));
  std::mt19937 random(1);
  std::map<double, double> estimates;
  for (int snapshot = 0; snapshot < 100; ++snapshot) {
    if (besideBusyProcess) root.userMs += 8000, root.cycles += 8300 * FakeWindows::kCyclesPerMs;
    for (Pid pid = 104; pid <= 900; pid += 4) {
      system.processes[pid]->cycles += 2 * FakeWindows::kCyclesPerMs;
      if (std::bernoulli_distribution(chanceOfTick)(random)) system.processes[pid]->userMs += 16;
    }
    rig.sample(true);
    for (const Decoded& record : rig.records(Record::Process)) estimates[record.numbers[0]] = record["estimatedMs"];
  }
  Estimated result{rig.records(Record::Tick)[0].numbers[1] - static_cast<double>(root.userMs)};
  for (const auto& [id, ms] : estimates) result.estimatedMs += ms;
  return result;
}

TEST("windows: bursts that are never charged a tick become an estimate, also beside a busy process") {
  for (const bool besideBusyProcess : {false, true}) {
    const auto [totalMs, estimatedMs] = estimateHelpers(0, besideBusyProcess);
    CHECK(std::abs(totalMs - 40'000) < 1 && std::abs(estimatedMs - 40'000) < 1);
  }
  const auto [totalMs, estimatedMs] = estimateHelpers(1.0 / 16, false);
  CHECK(std::abs(totalMs - 40'000) < 400 && std::abs(estimatedMs - 20'000) < 2000);
}

TEST("windows: bursts that are charged fairly by chance get no estimate") {
  CHECK(estimateHelpers(2.0 / 16, false).estimatedMs == 0);
}

TEST("windows: a pending service's pid is taken only for a service's process, and a shared one raises a gap") {
  FakeWindows system;
  system.add({8, 4, 1, u"services.exe"});
  system.add({100, 4, 2});
  system.add({200, 8, 2, u"svchost.exe"});
  Options options = watching({});
  options.target = Service{"wuauserv"};
  system.service = ServiceStatus{100, true, false};
  WindowsRig stale(system, options);
  CHECK(stale.spawned().empty() && stale.records(Record::Gap).empty());
  system.service = ServiceStatus{200, true, true};
  WindowsRig rig(system, options);
  CHECK(rig.spawned() == PidSet{200} && rig.records(Record::Gap).at(0).texts[0] == "service-shared");
}

TEST("windows: a newcomer that was too young to be opened gets its parent, command line and exit code later") {
  FakeWindows system;
  system.add({100, 4, 1000, u"make.exe"});
  Options options = watching({});
  options.target = Command{100, 4, {}};
  WindowsRig rig(system, options);
  system.newcomers.push_back({108, 0, {}, nullptr});
  FakeProcess& child = system.add({108, 100, 2000});
  rig.sample(true);
  CHECK(rig.records(Record::Gap).empty() && rig.records(Record::Spawn).at(0).numbers[3] == 100);
  CHECK(rig.records(Record::Exec).at(0).texts[1] == "app.exe serve");
  child.exitCode = 7;
  rig.sample(false);
  CHECK(rig.records(Record::Exit).at(0).numbers[2] == 7);
}

TEST("windows: a service is followed to its new process, and not to the next owner of its old pid") {
  FakeWindows system;
  FakeProcess& first = system.add({100, 4, 1});
  system.add({104, 100, 2});
  system.service = ServiceStatus{100};
  Options options = watching({});
  options.target = Service{"nomad"};
  WindowsRig rig(system, options);
  CHECK(rig.spawned() == PidSet{100, 104});

  first.exitCode = system.processes[104]->exitCode = 0;
  system.service = ServiceStatus{0};
  rig.sample(true);
  system.add({100, 4, 3});
  rig.sample(true);
  CHECK(rig.spawned().empty() && !rig.source.ended());

  system.add({200, 4, 4});
  system.service = ServiceStatus{200};
  rig.clock = Stopwatch(monotonicMs() - 1000);
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{200});

  system.service.reset();
  std::string code;
  try {
    WindowsRig refused(system, options);
  } catch (const Failure& failure) {
    code = failure.code;
  }
  CHECK(code == "ERR_ACCESS_DENIED");
}

TEST("windows: listing processes by pid takes no snapshot, or shares one among the calls that need it") {
  struct Slow : FakeWindows {
    Query querySnapshot(unsigned char* buffer, std::size_t capacity, std::size_t& size) override {
      std::this_thread::sleep_for(std::chrono::milliseconds(15));
      return FakeWindows::querySnapshot(buffer, capacity, size);
    }
  } system;
  FakeProcess& process = system.add({100, 4, 1, u"app.exe", 1000});
  system.add({system.refusedPid = 104, 4, 1, u"service.exe", 70});
  SharedSnapshot snapshots(system);
  const WindowsFeatures features = WindowsFeatures::probe(system, snapshots, {});
  const auto list = [&](const Pids& pids) { return listProcesses(system, snapshots, features, pids); };
  const int queries = system.queries;
  for (int call = 0; call < 100; ++call) {
    const auto listings = list({100, 104, 555});
    CHECK(listings.size() == 2 && listings[1].cpuMs == 70);
    const Listing& own = listings[0];
    CHECK(own.cpuMs == static_cast<double>(process.userMs++) && own.ppid == 4 && own.rssBytes == 4096 &&
          own.ageMs == 1000);
  }
  CHECK(system.queries == queries);

  system.add({system.refusedPid = 108, 4, 2});
  process.exitCode = 0;
  CHECK(list({108, 100}).size() == 1 && system.queries == queries + 1);
  CHECK(list({}).size() == 3 && system.queries == queries + 2);
}

TEST("windows: every wait has a name") {
  FakeWindows system;
  system.add({100, 4}).threads = {{1, 0, 0, 1, 5, 40}, {2, 0, 0, 1, 5, 42}, {3, 0, 0, 1, 5, 99}, {4, 0, 0, 1, 2, 6}};
  std::vector<std::string> waits;
  for (const Decoded& info : WindowsRig(system, watching({100})).records(Record::ThreadInfo))
    waits.push_back(info.texts[1]);
  CHECK(waits == std::vector<std::string>{"WrIoRing", "WrRcu", "UnknownReason", ""});
}

}  // namespace procscope
