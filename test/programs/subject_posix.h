// What the Linux and macOS halves of subject.cc share. Its own steps:
//
//   fork [ ]  exec [ ]
//   ignore-children      so that no child is waited for
//   count-interrupts     says "interrupt" for each SIGINT
//   ignore-term
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>

namespace os {

inline std::string ownPath();

constexpr const char* kNullDevice = "/dev/null";
constexpr int kRoundsBetweenClocks = 30'000;
inline thread_local std::vector<pid_t> children;

inline long pid() { return getpid(); }

inline double threadCpuMs() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

inline double treeCpuMs() {
  double ms = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      ms += static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_usec) / 1e3;
    }
  }
  return ms;
}

inline void execute(const Steps& words) {
  std::vector<char*> argv;
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  execv(argv[0], argv.data());
  std::abort();
}

inline void execSelf(const Steps& steps) {
  Steps words{ownPath()};
  words.insert(words.end(), steps.begin(), steps.end());
  execute(words);
}

inline void inChild(void (*action)(const Steps&), const Steps& steps) {
  const pid_t child = fork();
  if (child < 0) std::abort();
  if (child > 0) return children.push_back(child);
  children.clear();
  action(steps);
  std::_Exit(0);
}

inline void spawnSelf(const Steps& steps) { inChild(execSelf, steps); }

inline void reap() {
  for (const pid_t child : children) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  children.clear();
}

inline bool performPosix(const std::string& step, Script& script) {
  if (step == "fork") {
    inChild(::perform, script.group());
  } else if (step == "exec") {
    execSelf(script.group());
  } else if (step == "ignore-children") {
    signal(SIGCHLD, SIG_IGN);
  } else if (step == "count-interrupts") {
    signal(SIGINT, [](int) { std::ignore = write(1, "interrupt\n", 10); });
  } else if (step == "ignore-term") {
    signal(SIGTERM, SIG_IGN);
  } else {
    return false;
  }
  return true;
}

}  // namespace os
