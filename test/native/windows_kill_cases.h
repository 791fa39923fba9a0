#pragma once

#include <cmath>

#include "check.h"
#include "fake_windows.h"
#include "windows/killer.h"

namespace procscope {

struct KillRig {
  using Outcomes = std::map<Pid, Outcome::Kind>;

  KillRig() {
    windows.whenTerminated = [this](Pid pid) {
      beforeEnd(pid);
      if (pid != deniedPid && pid != stuckPid) windows.processes.at(pid)->exitCode = 1;
      if (pid != deniedPid) terminated.push_back(pid);
      return pid != deniedPid;
    };
  }

  Outcomes finish(WindowsKiller&& killer) { return finish(killer); }
  Outcomes finish(WindowsKiller& killer) {
    for (int steps = 0; steps < 10 && !done; ++steps) done = killer.step(Killer::Step::Force);
    Outcomes outcomes;
    for (const Outcome& outcome : killer.outcomes()) outcomes[outcome.pid] = outcome.kind;
    return outcomes;
  }
  WindowsKiller start(const std::vector<Seed>& seeds) { return {windows, snapshots, seeds}; }

  FakeWindows windows;
  SharedSnapshot snapshots{windows};
  std::function<void(Pid)> beforeEnd = [](Pid) {};
  std::vector<Pid> terminated;
  Pid deniedPid = 0, stuckPid = 0;
  bool done = false;
};

TEST("killTree on Windows ends parents first, and a child born at the last moment, but none with a stale parent id") {
  KillRig rig;
  rig.windows.add({20, 0, 100});
  rig.windows.add({12, 20, 110});
  rig.windows.add({16, 20, 50});
  rig.beforeEnd = [&](Pid pid) {
    if (pid == 12) rig.windows.add({8, 12, 120});
  };
  CHECK(rig.finish(rig.start({{20, HUGE_VAL}})).size() == 3);
  CHECK(rig.done && rig.terminated == std::vector<Pid>{20, 12, 8});
}

TEST("killTree on Windows spares the next owner of a pid") {
  KillRig rig;
  for (const Pid pid : {20U, 40U}) rig.windows.add({pid, 0, 100});
  rig.windows.add({24, 20, 110});
  rig.beforeEnd = [&](Pid) {
    rig.windows.add({24, 0, 200});
    rig.windows.add({28, 24, 210});
  };
  rig.finish(rig.start({{20, 100}, {40, 99}}));
  CHECK(rig.done && rig.terminated == std::vector<Pid>{20});
}

TEST("killTree on Windows spares the host, its console, its ancestors and what it spawns after the call") {
  KillRig rig;
  constexpr Pid kHost = FakeWindows::kOwnPid;
  rig.windows.add({20, 0, 1});
  rig.windows.add({24, 20, 5});
  rig.windows.processes[kHost]->ppid = 20;
  rig.windows.add({28, kHost, 5, u"Conhost.exe"});
  rig.windows.add({32, kHost, 5});
  WindowsKiller killer = rig.start({{kHost, HUGE_VAL}, {20, HUGE_VAL}});
  rig.windows.add({36, kHost, 5});
  CHECK(rig.finish(killer) == KillRig::Outcomes{{20, Outcome::Protected}, {32, Outcome::Forced}});
  CHECK(rig.done && rig.terminated == std::vector<Pid>{32});
}

TEST("killTree on Windows lists what it may not end and what does not end, and goes on below them") {
  KillRig rig;
  rig.windows.add({rig.windows.refusedPid = 20, 0, 100});
  rig.windows.add({rig.deniedPid = 24, 20, 110});
  rig.windows.add({rig.stuckPid = 28, 24, 120});
  rig.windows.add({32, 28, 130});
  CHECK(rig.finish(rig.start({{20, HUGE_VAL}})) ==
        KillRig::Outcomes{{20, Outcome::Denied}, {24, Outcome::Denied}, {28, Outcome::Stuck}, {32, Outcome::Forced}});
  CHECK(!rig.done);
}

}  // namespace procscope
