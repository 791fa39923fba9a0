// usage: live_captures SUBJECT [STEP...]
// Runs the core and the Linux source without Node, for ThreadSanitizer and LeakSanitizer: several threads share one
// Machine, and start, drain and stop captures of one tree until it ends. Prints how many ran to their End record.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "../native/decoded.h"
#include "core/capture.h"

using namespace procscope;

int main(int, char** argv) {
  pid_t root = 0;
  if (posix_spawn(&root, argv[1], nullptr, nullptr, argv + 1, environ) != 0) return 1;
  const std::shared_ptr<Machine> machine = Machine::open({});
  std::atomic<bool> over{false};
  std::atomic<int> ended{0};

  const auto keepCapturing = [&](int kind) {
    Options options;
    options.intervalMs = 1;
    options.cpuBudgetPercent = 100;
    options.snapshot = kind == 0;
    options.processEvents = options.pss = kind == 1;
    if (kind == 2) options.target = Named{"subject"};
    if (kind != 2) options.target = Pids{static_cast<Pid>(root)};
    for (int round = 0; !over; ++round) {
      Capture capture(machine, options, [] {});
      RecordWriter batch;
      bool sawEnd = false;
      const auto drain = [&] {
        usleep(2000);
        capture.take(batch);
        capture.charge(0.001);
        sawEnd |= !decode(batch, Record::End).empty();
        if (!decode(batch, Record::Failure).empty()) std::abort();
      };
      // Every third one lasts until idle processes have timers.
      for (const Stopwatch clock; !sawEnd && clock.nowMs() < (round % 3 == 0 ? 1300 : 20);) drain();
      machine->list({});
      if (round % 2 == 1) continue;
      capture.stop();
      while (!sawEnd) drain();
      ++ended;
    }
  };
  std::vector<std::thread> threads;
  for (const int kind : {0, 1, 2, 2, 3}) threads.emplace_back(keepCapturing, kind);
  waitpid(root, nullptr, 0);
  over = true;
  for (std::thread& thread : threads) thread.join();
  std::printf("%d\n", ended.load());
}
