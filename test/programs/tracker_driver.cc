// Does to a Tracker what standard input says, one step on each line, and writes its records to standard output.
// Processes and threads are numbered in the order of their starts.
//
//   spawn PARENT|-1 BORN NAME    exec PROCESS NAME    orphan PROCESS    exit PROCESS
//   read PROCESS TOTAL USER KERNEL RSS    unowned TOTAL USER KERNEL
//   thread PROCESS    read-thread THREAD TOTAL USER KERNEL    exit-thread THREAD
//   flush MS    skip MS          ends a sample that much later, with or without room for its records
#include <cstdio>
#include <iostream>

#include "core/tracker.h"

using namespace procscope;

template <typename Value>
Value next() {
  Value value{};
  std::cin >> value;
  return value;
}

CpuTime nextCpu() { return {next<double>(), next<double>(), next<double>()}; }

int main() {
  Tracker tracker;
  RecordWriter out;
  TickStats stats;
  std::vector<ProcessRef> processes;
  std::vector<ThreadRef> threads;
  const auto process = [&] { return processes.at(next<std::size_t>()); };
  const auto thread = [&] { return threads.at(next<std::size_t>()); };
  const auto program = [] { return Program{next<std::string>(), std::nullopt}; };

  out.begin(Record::Start, {0, 4, 20, 0.05}).text("stat");
  for (std::string step; std::cin >> step;) {
    if (step == "spawn") {
      const auto parent = next<long>();
      const bool born = next<bool>();
      // Few pids, so that they are reused.
      const auto pid = static_cast<Pid>(2 + processes.size() % 3);
      processes.push_back(
          tracker.spawn({pid, 1, parent < 0 ? nullptr : processes.at(parent), program(), stats.timeMs, born}));
    } else if (step == "exec") {
      const ProcessRef target = process();
      tracker.exec(target, program(), stats.timeMs);
    } else if (step == "orphan") {
      tracker.orphan(process(), 1, nullptr);
    } else if (step == "exit") {
      tracker.exit(process(), stats.timeMs);
    } else if (step == "read") {
      const ProcessRef target = process();
      ProcessReading reading;
      reading.cpu = nextCpu();
      reading.rssBytes = next<double>();
      tracker.update(target, reading, stats.timeMs);
    } else if (step == "unowned") {
      tracker.addUnattributed(nextCpu(), stats.timeMs);
    } else if (step == "thread") {
      threads.push_back(tracker.startThread(process(), 9, true));
    } else if (step == "read-thread") {
      const ThreadRef target = thread();
      tracker.update(target, {State::Running, nextCpu()}, stats.timeMs);
    } else if (step == "exit-thread") {
      tracker.exit(thread());
    } else {
      stats.timeMs += next<double>();
      step == "flush" ? tracker.flush(out, stats) : tracker.shed();
    }
  }
  std::fwrite(out.words().data(), 1, out.bytes(), stdout);
}
