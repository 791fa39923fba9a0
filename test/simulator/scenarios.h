// Trees with a known answer, each with and without process events, on old and new kernels.
#pragma once

#include "../native/check.h"
#include "capture.h"

namespace simulator {

// A capture of one root, which is sampled at each interval whenever the scenario lets time pass.
struct Scene {
  Scene(const Traits& traits, const std::optional<Target>& target = std::nullopt) : world(traits, random) {
    root->inTree = true;
    Options options;
    options.target = target.value_or(Pids{root->pid});
    options.machineEvents = true;
    capture.emplace(world, options);
  }

  Process& fork(Process& maker, World::Fork kind = World::Fork::Plain) {
    Process& child = world.beginFork(maker, kind);
    world.finishFork(child);
    return child;
  }

  void burn(Process& process, int ms) {
    for (; ms > 0; --ms, sampleIfDue()) world.burn(process, 1);
  }

  void sleep(int ms) {
    for (; ms > 0; --ms, sampleIfDue()) ++world.nowMs;
  }

  void end(Process& process) {
    world.exit(process);
    world.reap(process);
    sampleIfDue();
  }

  void sampleIfDue() {
    if (world.nowMs < dueMs) return;
    capture->sample();
    dueMs = world.nowMs + intervalMs;
  }

  // The root's reaped time is cut to two ticks of 10 ms, and nothing else is lost. Stolen time may add 2 ms.
  bool endsWithTheTrueTotal() {
    capture->sample(true);
    const double mostMs = world.usedMs + 0.02 + (world.traits.stolenShare > 0 ? 2 : 0);
    return capture->total.totalMs <= mostMs && capture->total.totalMs >= world.usedMs - 20;
  }

  // Of the processes with that name.
  double sum(const std::string& name, double Reported::*field) const {
    double total = 0;
    for (const auto& [id, process] : capture->processes) total += process.name == name ? process.*field : 0;
    return total;
  }

  Random random{1};
  World world;
  Process* root = &world.start(*world.host, "root");
  std::optional<SimulatedCapture> capture;
  double intervalMs = 10;
  double dueMs = 0;
};

inline std::vector<Traits> kernels() {
  Traits recent;
  for (const auto& source : kOptionalSources) recent.features.*source.second = true;
  recent.features.self = 2;
  recent.features.schedulerTickMs = 4;
  Traits stock = recent, old = recent, withoutEvents = recent;
  stock.timeAtExit = false;
  old.exitNamesParent = false;
  withoutEvents.features.processEvents = false;
  return {recent, stock, old, withoutEvents};
}

TEST("counts 100 processes that were made with CLONE_PARENT once, as children of their real parent") {
  for (const Traits& traits : kernels()) {
    Scene scene(traits);
    Process& maker = scene.fork(*scene.root);
    for (int i = 0; i < 100; ++i) {
      Process& sibling = scene.fork(maker, World::Fork::CloneParent);
      scene.burn(sibling, 5);
      scene.end(sibling);
    }
    CHECK(scene.endsWithTheTrueTotal());
    for (const auto& [id, process] : scene.capture->processes) {
      CHECK(!process.orphaned &&
            (process.pid == scene.root->pid || process.ppid == scene.root->pid || !traits.exitNamesParent));
    }
  }
}

TEST("loses nothing of a chain of 600 processes, each of which waits for the next") {
  for (const Traits& traits : kernels()) {
    Scene scene(traits);
    std::vector<Process*> chain{scene.root};
    while (chain.size() <= 600) scene.burn(*chain.emplace_back(&scene.fork(*chain.back())), 3);
    for (; chain.size() > 1; chain.pop_back()) {
      scene.burn(*chain.back(), 1);
      scene.end(*chain.back());
    }
    CHECK(scene.endsWithTheTrueTotal());
  }
}

TEST("leaves out the time that was stolen from a process that then slept") {
  Traits traits = kernels().front();
  traits.stolenShare = 0.04;
  Scene scene(traits);
  Process& child = scene.fork(*scene.root);
  scene.burn(child, 400);
  scene.sleep(2000);
  scene.end(child);
  CHECK(scene.endsWithTheTrueTotal());
}

TEST("credits brief processes with all that events counted, but for the last ticks of the kernel's account") {
  Scene scene(kernels().front());
  for (int i = 0; i < 1000; ++i) {
    Process& child = scene.fork(*scene.root);
    scene.burn(child, 2);
    scene.end(child);
  }
  CHECK(scene.endsWithTheTrueTotal());
  double ownedMs = 0;
  for (const auto& [id, process] : scene.capture->processes) ownedMs += process.cpuMs;
  CHECK(ownedMs >= scene.world.reportedAtExitMs - 20);
}

TEST("finds an owner for the time of brief processes on any kernel with events, and marks what it guessed") {
  for (const Traits& traits : kernels()) {
    for (const double intervalMs : {10, 100}) {
      Scene scene(traits);
      scene.intervalMs = intervalMs;
      for (int i = 0; i < 200; ++i) {
        Process& child = scene.world.start(*scene.root, "true");
        scene.burn(child, 1);
        scene.end(child);
      }
      CHECK(scene.endsWithTheTrueTotal());
      const double unownedMs = scene.capture->unattributedMs, ownedMs = scene.sum("true", &Reported::cpuMs);
      const double estimatedMs = scene.sum("true", &Reported::estimatedMs);
      if (!traits.features.processEvents) {
        CHECK(unownedMs > 150 && std::abs(scene.sum("root", &Reported::briefChildrenMs) - unownedMs) < 0.1);
        continue;
      }
      CHECK(unownedMs <= 0.03 * scene.capture->total.totalMs && scene.capture->mostAlive == 2);
      CHECK(traits.timeAtExit ? estimatedMs < 0.05 * ownedMs : estimatedMs > 0.8 * ownedMs);
    }
  }
}

TEST("pays the last children of a command that has ended, before the launcher has told of that") {
  Random random(1);
  World world(kernels().at(1), random);
  Process& launcher = world.start(*world.host, "launcher");
  launcher.inTree = launcher.subreaper = true;
  Process& root = world.start(launcher, "root");
  world.journalist = &launcher;
  Options options;
  options.target = Command{root.pid, launcher.pid, {"root", "root"}, 0, false};
  SimulatedCapture capture(world, options);
  for (int i = 0; i < 20; ++i) {
    Process& child = world.start(root, "true");
    world.burn(child, 2);
    world.exit(child);
    world.reap(child);
  }
  world.exit(root);
  capture.sample();
  world.endJournal();
  capture.sample(true);
  CHECK(capture.total.totalMs > 20 && capture.unattributedMs < 0.1);
}

TEST("pays children from what their parent had reaped by then, at whatever point of a sample the last one ends") {
  int inTheSample = 0;
  for (int seed = 0; seed < 400; ++seed) {
    const int moment = 1 + seed % 50;
    Random random(seed);
    World world(kernels().at(1), random);
    Process& root = world.start(*world.host, "root");
    root.inTree = true;
    Options options;
    options.target = Pids{root.pid};
    Process* last = nullptr;
    int calls = 0;
    SimulatedCapture capture(world, options, [&] {
      if (last == nullptr || ++calls != moment) return true;
      world.exit(*last);
      world.reap(*last);
      return true;
    });
    // Part of its time shows only when the other's makes up a tick.
    Process& first = world.start(root, "first");
    world.burn(first, 29);
    world.exit(first);
    world.reap(first);
    last = &world.start(root, "last");
    world.burn(*last, 5);
    capture.sample();
    if (!capture.processes.rbegin()->second.exited) continue;
    ++inTheSample;
    world.nowMs += 10;
    capture.sample(true);
    CHECK(capture.unattributedMs < 0.1);
  }
  CHECK(inTheSample > 50);
}

TEST("gives the children of one parent none of the time of another's, and little to one that waits for its own") {
  Scene scene(kernels().at(1));
  scene.intervalMs = 100;
  Process& idle = scene.world.start(*scene.root, "idle");
  for (int i = 0; i < 100; ++i) {
    Process& sleeper = scene.world.start(idle, "sleep");
    Process& shell = scene.world.start(*scene.root, "sh");
    Process& compiler = scene.world.start(shell, "cc");
    scene.burn(compiler, 23);
    for (Process* process : {&compiler, &shell, &sleeper}) scene.end(*process);
  }
  scene.end(idle);
  CHECK(scene.endsWithTheTrueTotal() && scene.sum("cc", &Reported::cpuMs) > 0.9 * 2300);
  CHECK(scene.sum("sleep", &Reported::cpuMs) < 30);
}

TEST("never counts more processes at once than there were, and shares out no time, once records were lost") {
  Traits traits = kernels().at(1);
  traits.ringRecords = 50;
  Scene scene(traits);
  scene.intervalMs = 100;
  for (int i = 0; i < 2000; ++i) scene.end(scene.world.start(*scene.root, "true"));
  CHECK(scene.endsWithTheTrueTotal() && !scene.capture->isComplete());
  CHECK(scene.capture->mostAlive == 2 && scene.sum("true", &Reported::estimatedMs) == 0);
}

TEST("attaches again to a thread that was born when its maker had events on only some processors") {
  Random random(1);
  World world(kernels().front(), random);
  Process& root = world.start(*world.host, "root");
  Options options;
  options.target = Pids{root.pid};
  SimulatedCapture capture(world, options, [&] {
    if (root.threads.size() == 1 && !root.threads.front().eventsMs[0].empty()) world.startThread(root);
    return true;
  });
  for (int i = 0; i < 50; ++i) {
    Process& child = world.start(root, "child");
    world.exit(child);
    world.reap(child);
  }
  capture.sample(true);
  CHECK(root.threads.size() == 2 && capture.isComplete() && capture.processes.size() == 51);
}

TEST("finds the child of a process that is hidden, and is then not complete") {
  for (const Traits& traits : kernels()) {
    Scene scene(traits);
    Process& sudo = scene.fork(*scene.root);
    scene.sleep(100);
    scene.world.exec(sudo, "sudo", true);
    sudo.hidden = true;
    scene.sleep(20);
    CHECK(!scene.capture->isComplete());
    Process& child = scene.world.start(sudo, "child");
    scene.burn(child, 600);
    scene.end(child);
    scene.end(sudo);
    CHECK(scene.endsWithTheTrueTotal() && scene.capture->processes.rbegin()->second.cpuMs > 580);
  }
}

TEST("reads the RSS of an idle process again, sooner the more it holds") {
  for (const auto& [pages, mostMs] : {std::pair(18'000, 3000), std::pair(200, 61'000)}) {
    Scene scene(kernels().front());
    Process& child = scene.fork(*scene.root);
    child.rssPages = pages;
    scene.burn(child, 1);
    scene.sleep(1500);
    CHECK(scene.capture->processes.at(2).rssBytes == 4096.0 * pages);
    child.rssPages = 50;
    scene.sleep(mostMs);
    CHECK(scene.capture->processes.at(2).rssBytes == 4096 * 50);
  }
}

TEST("has the peak of a process whose memory came and went between two samples, if that was during the capture") {
  Scene scene(kernels().back());
  scene.burn(*scene.root, 200);
  CHECK(std::isnan(scene.capture->processes.at(1).peakBytes));
  scene.root->peakPages = 10'000;
  scene.burn(*scene.root, 200);
  CHECK(scene.capture->processes.at(1).peakBytes == 4096 * 10'000);
}

TEST("counts a named process once, when its parent takes that name later and reaps it") {
  Scene scene(kernels().back(), Named{"service"});
  Process& child = scene.world.start(*scene.root, "service");
  scene.sleep(300);
  scene.burn(child, 500);
  scene.world.exec(*scene.root, "service");
  scene.sleep(5000);
  CHECK(scene.capture->processes.size() == 2);
  scene.end(child);
  CHECK(scene.endsWithTheTrueTotal());
}

// Each of its helpers uses a quarter of a millisecond five times a second.
struct Crowd : Scene {
  explicit Crowd(const Traits& traits) : Scene(traits) {
    for (int i = 0; i < 100; ++i) helpers.push_back(&world.start(*root, "helper"));
  }

  void idle(int ms) {
    for (; ms > 0; ms -= 2) {
      if (Process* helper = helpers[turn++ % helpers.size()]) world.burn(*helper, 0.25);
      sleep(2);
    }
  }

  double unseenMs(const Process& helper) const {
    const auto& all = capture->processes;
    const auto found = std::find_if(all.begin(), all.end(), [&](auto& each) { return each.second.pid == helper.pid; });
    return helper.own.totalMs - found->second.cpuMs;
  }

  std::vector<Process*> helpers;
  std::size_t turn = 0;
};

TEST("reads a crowd of quiet helpers seldom, but each within a second, and loses none of their time") {
  for (const Traits& traits : kernels()) {
    Crowd crowd(traits);
    crowd.idle(4000);
    double meanDozing = 0;
    for (int i = 0; i < 100; ++i) {
      crowd.idle(100);
      const auto& all = crowd.helpers;
      for (const Process* helper : all) CHECK(crowd.unseenMs(*helper) <= 5 * 0.25 + 0.01);
      const auto timers = std::count_if(all.begin(), all.end(), [](auto* helper) { return helper->timerArmed; });
      meanDozing += static_cast<double>(timers) / 100;
    }
    CHECK(meanDozing > 85 && meanDozing < 97);
    for (Process* helper : crowd.helpers) crowd.end(*helper);
    CHECK(crowd.endsWithTheTrueTotal());
  }
}

TEST("follows one of a crowd closely as soon as it starts to work") {
  Traits withoutTimers = kernels().back();
  withoutTimers.features.cpuTimers = false;
  for (const auto& [traits, withinMs] : {std::pair(kernels().back(), 60), std::pair(withoutTimers, 270)}) {
    Crowd crowd(traits);
    crowd.idle(4000);
    for (std::size_t i = 0; i < 20; ++i) {
      crowd.burn(*crowd.helpers[i], withinMs);
      CHECK(crowd.unseenMs(*crowd.helpers[i]) <= 21);
      crowd.idle(1000);
    }
  }
}

inline Traits privileged() {
  Traits traits = kernels().front();
  traits.machineEvents = true;
  return traits;
}

inline std::size_t countNamed(const Scene& scene, const std::string& name) {
  const auto& all = scene.capture->processes;
  return static_cast<std::size_t>(
      std::count_if(all.begin(), all.end(), [&](const auto& entry) { return entry.second.name == name; }));
}

TEST("sees the brief children of a name through a restart, and of no stranger") {
  Scene scene(privileged(), Named{"root"});
  scene.end(scene.world.start(*scene.root, "brief"));
  scene.world.exit(scene.world.start(*scene.world.init, "stranger"));
  scene.end(*scene.root);
  Process& again = scene.world.start(*scene.world.host, "root");
  scene.sleep(1000);
  scene.end(scene.world.start(again, "brief"));
  scene.sleep(100);
  CHECK(countNamed(scene, "brief") == 2 && scene.capture->processes.size() == 4);
  CHECK(scene.capture->gaps == std::vector<std::string>{"late-roots"});
}

TEST("gives a member none of the records of a stranger that took its pid while records were lost") {
  Traits traits = privileged();
  traits.ringRecords = 20;
  Scene scene(traits);
  Process& member = scene.world.start(*scene.root, "member");
  Process& stranger = scene.world.start(*scene.world.init, "stranger");
  scene.sleep(2000);
  for (int i = 0; i < 100; ++i) scene.world.exec(stranger, "stranger");
  scene.world.exit(member);
  scene.world.reap(member);
  scene.world.newestPid = member.pid - 1;
  Process& heir = scene.world.start(stranger, "stranger");
  CHECK(heir.pid == member.pid);
  for (int i = 0; i < 20; ++i) scene.world.start(heir, "stranger");
  scene.sleep(100);
  scene.end(scene.world.start(heir, "stranger"));
  scene.end(scene.world.start(*scene.root, "brief"));
  scene.sleep(100);
  CHECK(countNamed(scene, "stranger") == 0 && countNamed(scene, "brief") == 1);
  CHECK(scene.capture->gaps == std::vector<std::string>{"events-lost"});
}

TEST("follows all of a machine but the host, arms no timer, and counts each process once") {
  for (const Traits& traits : {privileged(), kernels().back()}) {
    Scene scene(traits, Everything());
    Process& service = scene.world.start(*scene.world.init, "service");
    service.inTree = true;
    scene.burn(service, 300);
    Process& worker = scene.world.start(service, "worker");
    scene.burn(worker, 500);
    scene.end(worker);
    scene.end(scene.world.start(service, "brief"));
    scene.sleep(2000);
    CHECK(countNamed(scene, "host") == 0 && countNamed(scene, "root") == 1 && countNamed(scene, "init") == 1);
    CHECK(countNamed(scene, "worker") == 1 && countNamed(scene, "brief") == (traits.machineEvents ? 1U : 0U));
    CHECK(!service.timerArmed && scene.capture->isComplete() == traits.machineEvents);
    CHECK(scene.endsWithTheTrueTotal());
  }
}

TEST("finds a machine's new processes by their ids, and one that chose its id by a listing") {
  Scene scene(kernels().back(), Everything());
  World& world = scene.world;
  scene.sleep(1000);
  const int listings = world.listings;
  Process& first = world.start(*world.init, "first");
  scene.sleep(220);
  CHECK(countNamed(scene, "first") == 1 && world.listings == listings);

  const Pid newest = world.newestPid;
  world.newestPid += 100;
  world.start(first, "restored");
  world.newestPid = newest;
  scene.sleep(5220);
  CHECK(countNamed(scene, "restored") == 1 && world.listings <= listings + 2);

  // The ids wrap round, to one whose holder has just gone.
  Process& holder = world.start(first, "holder");
  world.newestPid += 10;
  scene.sleep(1000);
  world.exit(holder);
  world.reap(holder);
  world.newestPid = holder.pid - 1;
  CHECK(world.start(first, "heir").pid == holder.pid);
  scene.sleep(660);
  CHECK(countNamed(scene, "holder") == 1 && countNamed(scene, "heir") == 1);
}

}  // namespace simulator
