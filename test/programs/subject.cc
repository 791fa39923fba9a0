// A process with known behaviour. Its arguments are steps, taken in order; [ and ] group them.
//
//   as-NAME            nothing; as the first step it gives the process the role "subject as-NAME"
//   say WORD           prints WORD, its pid and its thread id
//   now                prints "now", its pid and the monotonic clock in ms
//   wait               reads a line of standard input, and exits at its end
//   hold               sleeps until it is killed, or for ten minutes
//   sleep MS
//   burn MS            computes for that much CPU time
//   spin MS            the same, but in the kernel: a wait that returns at once
//   alloc MB           touches that much memory
//   write COUNT        writes 1,000 bytes to the null device, that many times
//   name TEXT          names the thread
//   thread [ ]  join   starts a thread; waits for all that this thread started
//   spawn [ ]   reap   starts this program again; waits for all that this thread started
//   repeat COUNT [ ]
//   usage              prints "usage", then the CPU time in ms of the process and all that it reaped
//   clock              prints "clock", then that of this thread
//   exit CODE
//
// Each system's header adds steps of its own.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <thread>
#include <vector>

using Steps = std::vector<std::string>;
void perform(const Steps& steps);

struct Script {
  const Steps& steps;
  std::size_t at = 0;

  const std::string& word() { return steps.at(at++); }
  double number() { return std::atof(word().c_str()); }
  Steps group() {
    Steps inner;
    word();
    for (int depth = 1;;) {
      const std::string& next = word();
      depth += next == "[" ? 1 : next == "]" ? -1 : 0;
      if (depth == 0) return inner;
      inner.push_back(next);
    }
  }
};

#ifdef _WIN32
#include "subject_windows.h"
#elif defined(__APPLE__)
#include "subject_macos.h"
#else
#include "subject_linux.h"
#endif

namespace {

thread_local std::vector<std::thread>* threads = nullptr;

void sleepMs(double ms) { std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(ms)); }

void forCpuTime(double ms, const std::function<void()>& work) {
  const double untilMs = os::threadCpuMs() + ms;
  while (os::threadCpuMs() < untilMs) work();
}

void compute() {
  volatile unsigned state = 1;
  for (int i = 0; i < os::kRoundsBetweenClocks; ++i) state = state * 1664525 + 1013904223;
}

void touchMemory(double megabytes) {
  const auto size = static_cast<std::size_t>(megabytes * 1e6);
  volatile char* const memory = static_cast<char*>(std::malloc(size));
  for (std::size_t i = 0; i < size; i += 4096) memory[i] = 1;
}

void writeToNull(int count) {
  std::FILE* const file = std::fopen(os::kNullDevice, "wb");
  std::setvbuf(file, nullptr, _IONBF, 0);
  const std::string block(1000, 'x');
  while (count-- > 0) std::fwrite(block.data(), 1, block.size(), file);
  std::fclose(file);
}

void print(const std::string& line) {
  std::fputs((line + "\n").c_str(), stdout);
  std::fflush(stdout);
}

void readLine() {
  for (int byte = 0; byte != '\n'; byte = std::getchar()) {
    if (byte == EOF) std::_Exit(0);
  }
}

}  // namespace

void perform(const Steps& steps) {
  if (threads == nullptr) threads = new std::vector<std::thread>;
  for (Script script{steps}; script.at < steps.size();) {
    const std::string& step = script.word();
    if (step == "say") {
      print(script.word() + " " + std::to_string(os::pid()) + " " + std::to_string(os::tid()));
    } else if (step == "now") {
      const std::chrono::duration<double, std::milli> now = std::chrono::steady_clock::now().time_since_epoch();
      print("now " + std::to_string(os::pid()) + " " + std::to_string(now.count()));
    } else if (step == "wait") {
      readLine();
    } else if (step == "hold") {
      sleepMs(600'000);
      std::_Exit(0);
    } else if (step == "sleep") {
      sleepMs(script.number());
    } else if (step == "burn") {
      forCpuTime(script.number(), compute);
    } else if (step == "spin") {
      forCpuTime(script.number(), os::callKernel);
    } else if (step == "alloc") {
      touchMemory(script.number());
    } else if (step == "write") {
      writeToNull(static_cast<int>(script.number()));
    } else if (step == "name") {
      os::nameThread(script.word());
    } else if (step == "thread") {
      threads->emplace_back(perform, script.group());
    } else if (step == "join") {
      for (std::thread& thread : *threads) thread.join();
      threads->clear();
    } else if (step == "spawn") {
      os::spawnSelf(script.group());
    } else if (step == "reap") {
      os::reap();
    } else if (step == "repeat") {
      const double count = script.number();
      const Steps inner = script.group();
      for (double i = 0; i < count; ++i) perform(inner);
    } else if (step == "usage") {
      print("usage " + std::to_string(os::treeCpuMs()));
    } else if (step == "clock") {
      print("clock " + std::to_string(os::threadCpuMs()));
    } else if (step == "exit") {
      std::_Exit(static_cast<int>(static_cast<long long>(script.number())));
    } else if (step.rfind("as-", 0) != 0 && !os::perform(step, script)) {
      std::fprintf(stderr, "unknown step: %s\n", step.c_str());
      std::_Exit(99);
    }
  }
}

int main(int argc, char** argv) {
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  perform(Steps(argv + 1, argv + argc));
  std::_Exit(0);
}
