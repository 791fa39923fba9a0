// usage: live_captures LAUNCHER SUBJECT [STEP...]
// Runs the core and the Linux source without Node, for ThreadSanitizer and LeakSanitizer. Several threads share one
// Machine until a traced tree ends: they start, drain and stop captures of it, add roots to those, and end other trees.
// Prints how often each of these was seen through. Run it only in a PID namespace.
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "../native/decoded.h"
#include "core/capture.h"

using namespace procscope;

namespace {

std::atomic<bool> over{false};
std::atomic<std::size_t> ended{0}, roots{0}, answers{0}, killed{0}, traced{0};

pid_t start(std::vector<const char*> words, int control = -1) {
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (control >= 0) posix_spawn_file_actions_adddup2(&actions, control, 3);
  pid_t pid = 0;
  if (posix_spawn(&pid, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ) != 0) std::abort();
  posix_spawn_file_actions_destroy(&actions);
  return pid;
}

Options fastOptions(Target target) {
  Options options;
  options.target = std::move(target);
  options.intervalMs = 1;
  options.cpuBudgetPercent = 100;
  return options;
}

// Returns whether the capture has ended.
bool drain(Capture& capture, RecordWriter& batch) {
  usleep(2000);
  capture.take(batch);
  capture.charge(0.001);
  if (!decode(batch, Record::Failure).empty()) std::abort();
  roots += decode(batch, Record::Root).size();
  answers += decode(batch, Record::Answer).size();
  return !decode(batch, Record::End).empty();
}

void keepCapturing(const std::shared_ptr<Machine>& machine, Pid root, int kind) {
  Options options = fastOptions(kind == 2 ? Target(Named{"subject"}) : Target(Pids{root}));
  options.snapshot = kind == 0;
  options.processEvents = options.pss = kind == 1;
  for (int round = 0; !over; ++round) {
    Capture capture(machine, options, [] {});
    RecordWriter batch;
    bool sawEnd = false;
    // Every third one lasts until idle processes have timers, which requests would put off.
    for (const Stopwatch clock; !sawEnd && clock.nowMs() < (round % 3 == 0 ? 1300 : 20);) {
      if (round % 3 == 1) capture.addRoot(kind == 3 ? static_cast<Pid>(getpid()) : root, {});
      if (round % 3 == 2) capture.sampleNow();
      sawEnd = drain(capture, batch);
    }
    machine->list({});
    if (round % 2 == 1) continue;
    capture.stop();
    while (!sawEnd) sawEnd = drain(capture, batch);
    ++ended;
  }
}

void keepKilling(const std::shared_ptr<Machine>& machine, const char* subject) {
  while (!over) {
    const pid_t victim = start({subject, "fork", "[", "ignore-term", "hold", "]", "hold"});
    usleep(100'000);
    const auto killer = machine->createKiller({{static_cast<Pid>(victim), INFINITY}}, SIGTERM);
    for (const auto step : {Killer::Step::Ask, Killer::Step::Wait}) killer->step(step);
    while (!killer->step(Killer::Step::Force)) usleep(2000);
    killed += killer->outcomes().size();
    waitpid(victim, nullptr, 0);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int control[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) != 0) return 1;
  std::vector<const char*> words{argv[1], "--trace", "3"};
  words.insert(words.end(), argv + 2, argv + argc);
  Command command;
  command.launcher = static_cast<Pid>(start(words, control[1]));
  command.traced = true;
  FILE* const channel = fdopen(control[0], "r");
  int refusal = 0;
  if (std::fscanf(channel, "held %u %d %d", &command.pid, &command.journal, &refusal) != 3 || refusal != 0) return 1;

  const std::shared_ptr<Machine> machine = Machine::open({});
  Options options = fastOptions(command);
  options.processEvents = false;
  Capture capture(machine, options, [] {});
  capture.awaitStart(60'000);
  dprintf(control[0], "go\n");

  std::vector<std::thread> threads;
  for (const int kind : {0, 1, 2, 2, 3}) threads.emplace_back(keepCapturing, machine, command.pid, kind);
  threads.emplace_back(keepKilling, machine, argv[2]);
  RecordWriter batch;
  for (bool sawEnd = false; !sawEnd; traced += decode(batch, Record::Spawn).size()) sawEnd = drain(capture, batch);
  over = true;
  for (std::thread& thread : threads) thread.join();
  std::fclose(channel);
  waitpid(static_cast<pid_t>(command.launcher), nullptr, 0);
  std::printf("%zu %zu %zu %zu %zu\n", ended.load(), roots.load(), answers.load(), killed.load(), traced.load());
}
