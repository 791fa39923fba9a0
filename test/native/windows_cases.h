#pragma once

#include <chrono>
#include <set>
#include <thread>

#include "check.h"
#include "decoded.h"
#include "fake_windows.h"

namespace procscope {

// One capture on a FakeWindows. Only the last sample is sure to take a snapshot.
struct WindowsRig {
  explicit WindowsRig(FakeWindows& system, Options chosen)
      : snapshots(system),
        features(WindowsFeatures::probe(system, snapshots, {})),
        options(std::move(chosen)),
        source(system, snapshots, features, options, tracker, clock) {
    source.start();
    tracker.flush(batch, {});
  }

  void sample(bool withSnapshot) {
    source.sample(withSnapshot);
    batch.clear();
    tracker.flush(batch, {});
  }
  std::vector<Decoded> records(Record kind) const { return decode(batch, kind); }
  std::multiset<Pid> spawned() const {
    std::multiset<Pid> pids;
    for (const Decoded& spawn : records(Record::Spawn)) pids.insert(static_cast<Pid>(spawn.numbers[2]));
    return pids;
  }

  SharedSnapshot snapshots;
  WindowsFeatures features;
  Options options;
  Tracker tracker;
  Stopwatch clock;
  WindowsSource source;
  RecordWriter batch;
};

inline Options watching(std::vector<Pid> pids, bool snapshot = false) {
  Options options;
  options.target = std::move(pids);
  options.snapshot = snapshot;
  options.intervalMs = 1e9;
  return options;
}

using PidSet = std::multiset<Pid>;

TEST("windows: a process is no child of a younger one with its parent's id (case 4)") {
  FakeWindows system;
  system.add({100, 4, 50});
  system.add({200, 100, 10});
  system.add({40, 100, 60});
  CHECK(WindowsRig(system, watching({100})).spawned() == PidSet{100, 40});
}

TEST("windows: cycles of parents end, and a chain 2,000 deep is whole (case 5)") {
  FakeWindows system;
  for (const auto& [pid, ppid] : std::map<Pid, Pid>{{0, 0}, {8, 16}, {12, 8}, {16, 12}}) system.add({pid, ppid});
  CHECK(WindowsRig(system, watching({8})).spawned() == PidSet{8, 12, 16});
  for (Pid pid = 3000; pid > 1000; --pid) system.add({pid, pid + 1, 5000 - pid});
  CHECK(WindowsRig(system, watching({3000})).spawned().size() == 2000);
}

TEST("windows: the same pid with a new create time is an exit and a new process (case 7)") {
  FakeWindows system;
  system.add({100, 4, 1});
  system.add({104, 100, 2, u"app.exe", 900});
  system.refusedPid = 104;  // a handle would rule reuse out
  WindowsRig rig(system, watching({100}));
  system.add({104, 100, 3, u"app.exe", 30});
  rig.sample(true);
  CHECK(rig.records(Record::Exit).size() == 1 && rig.spawned() == PidSet{104});
  CHECK(rig.records(Record::Tick)[0].numbers[1] == 30);
}

TEST("windows: finds the child of a parent that ended before the snapshot (case 10)") {
  FakeWindows system;
  FakeProcess& parent = system.add({100, 4, 1});
  WindowsRig rig(system, watching({100}));
  system.add({104, 100, 2});
  parent.exitCode = 0;
  rig.sample(false);
  CHECK(!rig.source.ended());
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{104} && rig.records(Record::Orphan).size() == 1);
}

TEST("windows: finds the child of a process whose create time was not yet set when it was found") {
  FakeWindows system;
  system.add({100, 4, 1});
  WindowsRig rig(system, watching({100}));
  FakeProcess& starting = system.add({104, 100, 0x5555555555555555});
  rig.sample(true);
  starting.createTime = 2;
  system.add({108, 104, 3});
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{108});
}

TEST("windows: a held child that ends before any snapshot has its time, peak and status") {
  FakeWindows system;
  system.add({100, 4, 1});
  WindowsRig rig(system, watching({100}));
  FakeProcess& child = system.add({104, 100, system.now(), u"app.exe", 40, 20, 1, 43'000'000});
  const auto held = WindowsHeld::open(system, 104);
  child.exitCode = 3;
  rig.source.addRoot(*held);
  rig.sample(false);
  CHECK(rig.spawned() == PidSet{104} && rig.records(Record::Tick)[0].numbers[1] == 60);
  CHECK(rig.records(Record::Peak)[0].numbers[1] == 43'000'000 && rig.records(Record::Exit)[0].numbers[2] == 3);
}

TEST("windows: finds all of 5,000 processes that grow between two tries (case 13)") {
  FakeWindows system;
  WindowsRig rig(system, watching({FakeWindows::kOwnPid}));
  Pid next = 10'000;
  const auto grow = [&](int count) {
    while (count-- > 0 && next < 15'000) system.add({next++, FakeWindows::kOwnPid, 2});
  };
  grow(1000);
  system.whenTooSmall = [&] { grow(2000); };
  rig.sample(true);
  CHECK(rig.spawned().size() == 5000);
}

TEST("windows: gives exact values past 32 bits, and every counter (case 19)") {
  FakeWindows system;
  const std::uint64_t big = 5ull << 30;
  system.add({100, 4, 1, u"\u00e9\U0001F600\xd800.exe", big, big + 1, 1, big, {{7, big, 5, 0xfffffffe, 5, 15}}});
  WindowsRig rig(system, watching({100}, true));
  const double huge = static_cast<double>(big);
  CHECK(rig.records(Record::Spawn)[0].texts == std::vector<std::string>{"é😀\xef\xbf\xbd.exe", "app.exe serve"});
  const Decoded process = rig.records(Record::Process)[0];
  CHECK(process["cpuMs"] == 2 * huge + 1 && process["userMs"] == huge);
  CHECK(process["rssBytes"] == huge && process["privateBytes"] == 2 * huge);
  CHECK(process["pageFaults"] == 700 && process["majorPageFaults"] == 3);
  CHECK(process["readBytes"] == 14 && process["writeBytes"] == 15 && process["otherBytes"] == 16);
  CHECK(process["readCalls"] == 11 && process["writeCalls"] == 12);
  CHECK(rig.records(Record::ThreadInfo)[0].texts == std::vector<std::string>{"thread-7", "WrQueue"});
  const Decoded thread = rig.records(Record::Thread)[0];
  CHECK(thread["state"] == static_cast<double>(State::Sleeping) && thread["userMs"] == huge && thread["kernelMs"] == 5);

  system.processes[100]->threads[0] = {7, big, 5, 3, 5, 5};
  rig.sample(true);
  const Decoded later = rig.records(Record::Thread)[0];
  CHECK(later["state"] == static_cast<double>(State::Stopped) && later["contextSwitches"] == 4294967299.0);
}

TEST("windows: names the process of a thread id, and a target that is gone (cases 18, 24)") {
  FakeWindows system;
  system.add({100, 4});
  const auto missing = WindowsRig(system, watching({100'100, 100, 555})).records(Record::Missing);
  CHECK(missing.size() == 2 && missing[0].numbers[1] == 100 && missing[1].texts[0] == "ERR_NO_SUCH_PROCESS");
}

TEST("windows: fifty samplers share one snapshot for a tick (case 25)") {
  FakeWindows system;
  SharedSnapshot snapshots(system);
  int uses = 0;
  for (int sampler = 0; sampler < 50; ++sampler) snapshots.read({0, 1e6, 1}, [&](const Snapshot&, double) { ++uses; });
  CHECK(system.queries == 1 && uses == 50);
}

TEST("windows: between snapshots, handles give totals and final times") {
  FakeWindows system;
  FakeProcess& process = system.add({100, 4, 1, u"app.exe", 1000});
  WindowsRig rig(system, watching({100}));
  const int queries = system.queries;
  rig.sample(false);
  CHECK(rig.records(Record::Process).empty());

  process.kernelMs = 16;
  rig.sample(false);
  CHECK(rig.records(Record::Tick)[0].numbers[1] == 16 && !rig.source.partial());

  process.kernelMs = 125;
  process.exitCode = 0xC000013A;
  rig.sample(false);
  CHECK(rig.records(Record::Tick)[0].numbers[3] == 125 && rig.records(Record::Exit).at(0).numbers[2] == 0xC000013A);
  CHECK(system.queries == queries);
}

TEST("windows: the probe rejects handles that give the caller's times") {
  FakeWindows system;
  system.add({100, 4, 1, u"app.exe", 1000});
  CHECK(WindowsRig(system, watching({100})).features.handleTimes);
  system.handlesLie = true;
  CHECK(!WindowsRig(system, watching({100})).features.handleTimes);
}

TEST("windows: a job's total is exact, with what no member was credited with as unattributed") {
  FakeWindows system;
  FakeProcess& command = system.add({100, 4, 1, u"make.exe"});
  system.add({50, 4, 1, u"other.exe", 100});
  Options options = watching({});
  options.target = Command{100, 4, {"make.exe", "make all"}};
  WindowsRig rig(system, options);

  system.add({104, 100, 2, u"cl.exe", 40}).exitCode = 0;
  system.newcomers.push_back({104, 100, "cl a.c", system.openProcess(104)});
  system.newcomers.push_back({108, 0, {}, nullptr});
  command.userMs = 10;
  command.exitCode = 2;
  system.jobTotals = {{75, 75, 0}, 3, 0};
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{104, 108} && rig.records(Record::Exit).size() == 3 && rig.source.ended());
  CHECK(rig.records(Record::Tick)[0].numbers[1] == 75 && rig.records(Record::Tick)[0].numbers[4] == 25);
  CHECK(rig.records(Record::Gap).empty());

  system.jobTotals.processes = 4;
  rig.sample(true);
  CHECK(rig.records(Record::Gap).at(0).texts[0] == "events-lost" && rig.records(Record::Tick)[0].numbers[1] == 75);
}

TEST("windows: a newcomer that could not be opened brings in no stranger by its pid (cases 4, 7)") {
  FakeWindows system;
  system.add({100, 4, 1000, u"make.exe"});
  system.add({60, 108, 5, u"explorer.exe", 500'000});
  Options options = watching({});
  options.target = Command{100, 4, {}};
  WindowsRig rig(system, options);
  for (const Pid pid : {108u, 112u, 116u}) system.newcomers.push_back({pid, 0, {}, nullptr});
  system.add({system.escapedPid = 112, 8, 2000, u"outsider.exe", 700});
  system.add({system.refusedPid = 116, 100, 2000, u"protected.exe", 30});
  system.add({120, 116, 2001, u"child.exe", 4});
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{108, 112, 116, 120} && rig.records(Record::Exit).size() == 2);
  CHECK(rig.records(Record::Tick)[0].numbers[1] == 34);
}

TEST("windows: a stall within a sample is not charged as its cost (case 20)") {
  struct Stalling : FakeWindows {
    Query querySnapshot(unsigned char* buffer, std::size_t capacity, std::size_t& size) override {
      std::this_thread::sleep_for(stall);
      return FakeWindows::querySnapshot(buffer, capacity, size);
    }
    std::chrono::milliseconds stall{0};
  } system;
  system.add({100, 4});
  WindowsRig rig(system, watching({100}));
  system.stall = std::chrono::milliseconds(200);
  rig.sample(true);
  CHECK(rig.source.busyMs() > 0 && rig.source.busyMs() < 100);
}

TEST("windows: a process that left the job, or that cannot be opened, is followed and raises a gap") {
  FakeWindows system;
  system.add({100, 4, 1});
  Options options = watching({});
  options.target = Command{100, 4, {}};
  WindowsRig rig(system, options);
  system.add({system.escapedPid = 104, 100, 2});
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{104} && rig.records(Record::Gap).at(0).texts[0] == "left-job");

  system.add({system.refusedPid = 108, 100, 3});
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{108});
  rig.sample(true);
  CHECK(rig.records(Record::Gap).at(0).texts[0] == "details-denied");
}

TEST("windows: a task's root that no sample has shown yet is a member of the command's job") {
  FakeWindows system;
  system.add({100, 4, 1});
  Options options = watching({});
  options.target = Command{100, 4, {}};
  WindowsRig rig(system, options);
  system.add({104, 100, system.now()});
  rig.source.addRoot(*WindowsHeld::open(system, 104));
  rig.sample(true);
  CHECK(rig.spawned() == PidSet{104} && rig.records(Record::Gap).empty());
}

TEST("windows: a command line that could not be read at birth is read again") {
  FakeWindows system;
  system.add({100, 4, 1});
  Options options = watching({});
  options.target = Command{100, 4, {}};
  WindowsRig rig(system, options);
  rig.features.commandLines = true;
  system.add({104, 100, 2});
  system.newcomers.push_back({104, 100, std::nullopt, system.openProcess(104)});
  rig.sample(false);
  CHECK(rig.records(Record::Exec).at(0).texts[1] == "app.exe serve");
}

TEST("windows: a name matches whatever its case and .exe") {
  FakeWindows system;
  system.add({100, 4, 1, u"Nomad.EXE"});
  system.add({104, 4, 1, u"nomad-helper.exe"});
  Options options = watching({});
  options.target = Named{"NOMAD"};
  CHECK(WindowsRig(system, options).spawned() == PidSet{100});
}

TEST("windows: the decoder refuses every cut, and any offset or count that leaves the buffer") {
  FakeWindows system;
  system.add({100, 4, 1, u""});
  system.processes[FakeWindows::kOwnPid]->name = u"";
  Snapshot snapshot;
  snapshot.reserve(4096);
  std::size_t size = 0;
  system.querySnapshot(snapshot.data(), snapshot.capacity(), size);
  CHECK(snapshot.decode(size) && snapshot.processes().size() == 2);
  for (std::size_t cut = 0; cut < size; ++cut) CHECK(!snapshot.decode(cut) && snapshot.processes().empty());
  CHECK(!snapshot.decode(snapshot.capacity() + 1));

  const auto with = [&](std::size_t offset, std::uint32_t value) {
    system.querySnapshot(snapshot.data(), snapshot.capacity(), size);
    std::memcpy(snapshot.data() + offset, &value, sizeof value);
    return snapshot.decode(size);
  };
  CHECK(!with(0, 8) && !with(0, 0xffffffff) && !with(4, 2) && !with(4, 0xffffffff));
  CHECK(with(56, 0xfffe) && snapshot.name(snapshot.processes()[0]).empty());
}

}  // namespace procscope
