// The real Linux source and Tracker on a simulated kernel, and what their records have said so far.
#pragma once

#include <set>

#include "../native/decoded.h"
#include "linux/source.h"
#include "simulated_kernel.h"

namespace simulator {

struct Reported {
  Pid pid = 0;
  Pid ppid = 0;
  std::string name;
  double cpuMs = 0;
  double estimatedMs = 0;
  double briefChildrenMs = 0;
  double rssBytes = kUnknown;
  double peakBytes = kUnknown;
  double exitCode = kUnknown;
  bool orphaned = false;
  bool exited = false;
};

class SimulatedCapture {
 public:
  SimulatedCapture(
      World& world, Options options, std::function<bool()> beforeCall = [] { return true; })
      : world_(world),
        options_(std::move(options)),
        clock_(world.nowMs),
        source_(std::make_unique<SimulatedKernel>(world, std::move(beforeCall)), table_, options_, tracker_, clock_) {
    source_.start();
    collect(0);
  }

  void sample(bool last = false) { collect(source_.sample(last)); }

  // As in the Summary.
  bool isComplete() const {
    const auto sources = source_.capabilities().sources;
    return gaps.empty() && std::any_of(sources.begin(), sources.end(), [](const auto& source) {
             return source.second && (source.first == "processEvents" || source.first == "trace");
           });
  }

  std::map<double, Reported> processes;  // by id
  std::vector<std::string> gaps;
  bool lacksLastMoments = false;  // the one gap that hides no process
  bool mixedUpPrograms = false;   // a name with the command line of another
  CpuTime total;
  double unattributedMs = 0;
  std::size_t mostAlive = 0;

 private:
  void collect(double timeMs) {
    RecordWriter batch;
    tracker_.flush(batch, {timeMs});
    for (const Decoded& record : decode(batch)) apply(record);
  }

  void apply(const Decoded& record) {
    const auto& [kind, numbers, texts] = record;
    if (kind == Record::Gap && texts[0] == "last-moments") return void(lacksLastMoments = true);
    if (kind == Record::Gap) world_.say("=== gap ", gaps.emplace_back(texts[0]));
    if (kind == Record::Tick) {
      total = {numbers[1], numbers[2], numbers[3]};
      unattributedMs = numbers[4];
      world_.say("=== total ", total.totalMs, ", unattributed ", numbers[4], ", truth ", world_.usedMs);
    }
    if (kind == Record::Spawn) processes[numbers[0]] = {static_cast<Pid>(numbers[2]), static_cast<Pid>(numbers[3]), {}};
    if (kind == Record::Spawn || kind == Record::Exec) {
      processes.at(numbers[0]).name = texts[0];
      if (!texts[1].empty() && texts[1] != texts[0]) {
        mixedUpPrograms = true;
        world_.say("=== ", processes.at(numbers[0]).pid, " is ", texts[0], " with the command line of ", texts[1]);
      }
    }
    if (kind == Record::Orphan) processes.at(numbers[0]).orphaned = true;
    if (kind == Record::Peak) processes.at(numbers[0]).peakBytes = numbers[1];
    if (kind == Record::BriefChildren) {
      Reported& parent = processes.at(numbers[0]);
      if (parent.exited) throw std::runtime_error("brief children were reported after their parent's exit");
      parent.briefChildrenMs += numbers[2];
    }
    if (kind == Record::Spawn) mostAlive = std::max(mostAlive, ++alive_);
    if (kind == Record::Exit) {
      --alive_;
      processes.at(numbers[0]).exited = true;
      processes.at(numbers[0]).exitCode = numbers[2];
    }
    if (kind == Record::Process) {
      Reported& process = processes.at(numbers[0]);
      process.cpuMs = record["cpuMs"];
      process.estimatedMs = record["estimatedMs"];
      process.rssBytes = record["rssBytes"];
      const Process* const owner = world_.withPid(process.pid);
      world_.say("=== ", process.pid, " has ", process.cpuMs, ", and its owner now ", owner ? owner->own.totalMs : 0);
    }
  }

  const World& world_;
  const Options options_;
  const Stopwatch clock_;
  ProcessTable table_;
  Tracker tracker_;
  LinuxSource source_;
  std::size_t alive_ = 0;
};

}  // namespace simulator
