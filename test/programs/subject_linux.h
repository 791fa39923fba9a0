// The Linux half of subject.cc. Its own steps:
//
//   vfork [ ]
//   exit-thread          ends this thread alone
//   subreaper  reap-all  adopts orphans; waits until it has no children
//   next-pid PID         chooses the next child's pid, in a PID namespace of its own
//   chain DEPTH          goes on in a descendant that many generations down
//   relay DEPTH MS       burns that long, and waits for a child that does the same, that many generations down
//   sibling [ ]          forks with CLONE_PARENT, and waits until that process has ended
//   map FILE             maps that file, and touches all of it
//   spike MB             takes that much memory, and gives it back at once
//   sudo [ ]             in a set-id program: becomes its owner, and forks a child that is the caller again
//   open-file            and leaves it open
//   one-core
//   refuse perf|ptrace   makes that call fail from now on, as a container's seccomp filter does
//   become PROGRAM ...   execs that, with all the remaining words
//   exec-again COUNT     execs itself that many times, by turns from its main thread and from another
//   eagain MS            spins on a read that fails with EAGAIN
//   eof MS               spins on a socket whose other end is closed
//   raise SIGNAL
//   new-session
//   await-term           says "armed", and goes on at SIGTERM
//   hop COUNT            goes on in a child and exits, that many times
#pragma once

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <tuple>

#include "subject_posix.h"

namespace os {

inline std::string ownPath() {
  char path[4096] = {};
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) std::abort();
  return path;
}

inline long tid() { return syscall(SYS_gettid); }
inline void nameThread(const std::string& name) { prctl(PR_SET_NAME, name.c_str()); }

// The fault of the first incident: descriptors that are always ready, and never used.
inline void callKernel() {
  static thread_local const int poller = [] {
    const int fd = epoll_create1(EPOLL_CLOEXEC);
    int ends[2];
    epoll_event event{EPOLLOUT, {}};
    for (int i = 0; i < 8; ++i) {
      if (pipe(ends) != 0 || epoll_ctl(fd, EPOLL_CTL_ADD, ends[1], &event) != 0) std::abort();
    }
    return fd;
  }();
  epoll_event events[8];
  for (int i = 0; i < 500; ++i) epoll_wait(poller, events, 8, -1);
}

inline void refuse(unsigned number) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    std::abort();
}

// Only its parent can wait for it, but its end closes the pipe.
inline void inSibling(const Steps& steps) {
  int ends[2];
  if (pipe(ends) != 0) std::abort();
  if (syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0) == 0) {
    ::perform(steps);
    std::_Exit(0);
  }
  close(ends[1]);
  char byte = 0;
  std::ignore = read(ends[0], &byte, 1);
  close(ends[0]);
}

inline void touchFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY);
  const auto size = static_cast<std::size_t>(lseek(fd, 0, SEEK_END));
  auto* const bytes = static_cast<volatile char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0));
  for (std::size_t i = 0; i < size; i += 4096) std::ignore = static_cast<char>(bytes[i]);
}

inline bool perform(const std::string& step, Script& script) {
  if (step == "vfork") {
    const Steps steps = script.group();
    if (vfork() == 0) {
      ::perform(steps);
      _exit(0);
    }
  } else if (step == "exit-thread") {
    syscall(SYS_exit, 0);
  } else if (step == "subreaper") {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
  } else if (step == "reap-all") {
    while (wait(nullptr) > 0) continue;
  } else if (step == "next-pid") {
    std::ofstream("/proc/sys/kernel/ns_last_pid") << static_cast<long>(script.number()) - 1;
  } else if (step == "chain") {
    // Each one execs, as fork slows down with each generation that shares its memory.
    const double depth = script.number();
    if (depth > 0) {
      Steps rest{"chain", std::to_string(depth - 1)};
      while (script.at < script.steps.size()) rest.push_back(script.word());
      spawnSelf(rest);
      reap();
    }
  } else if (step == "relay") {
    const double depth = script.number();
    const std::string& ms = script.word();
    ::perform({"burn", ms});
    if (depth > 1) spawnSelf({"relay", std::to_string(depth - 1), ms});
    reap();
  } else if (step == "sibling") {
    inSibling(script.group());
  } else if (step == "sudo") {
    inChild(
        [](const Steps& steps) {
          if (setresuid(getuid(), getuid(), getuid()) == 0) ::perform(steps);
        },
        script.group());
    // Now its caller may not even signal it.
    if (setresuid(geteuid(), geteuid(), geteuid()) != 0) std::abort();
  } else if (step == "map") {
    touchFile(script.word());
  } else if (step == "spike") {
    const auto size = static_cast<std::size_t>(script.number() * 1e6);
    munmap(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
  } else if (step == "refuse") {
    refuse(script.word() == "perf" ? SYS_perf_event_open : SYS_ptrace);
  } else if (step == "become") {
    execute({script.steps.begin() + static_cast<long>(script.at), script.steps.end()});
  } else if (step == "exec-again") {
    const auto left = static_cast<int>(script.number());
    const Steps next{"exec-again", std::to_string(left - 1)};
    if (left % 2 == 1) std::thread(execSelf, next).join();
    if (left > 0) execSelf(next);
  } else if (step == "eagain") {
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) != 0) std::abort();
    for (const double untilMs = threadCpuMs() + script.number(); threadCpuMs() < untilMs;) {
      for (char byte = 0; byte < 120; ++byte) std::ignore = read(ends[0], &byte, 1);
    }
  } else if (step == "eof") {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0 || close(ends[1]) != 0) std::abort();
    for (const double untilMs = threadCpuMs() + script.number(); threadCpuMs() < untilMs;) {
      for (char byte = 0; byte < 120; ++byte) recv(ends[0], &byte, 1, 0);
    }
  } else if (step == "open-file") {
    open("/dev/null", O_RDONLY);
  } else if (step == "one-core") {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
  } else if (step == "new-session") {
    setsid();
  } else if (step == "await-term") {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, nullptr);
    ::perform({"say", "armed"});
    while (sigwaitinfo(&term, nullptr) < 0) continue;
  } else if (step == "hop") {
    for (double left = script.number(); left > 0; --left) {
      if (fork() > 0) std::_Exit(0);
    }
  } else if (step == "raise") {
    raise(static_cast<int>(script.number()));
  } else {
    return performPosix(step, script);
  }
  return true;
}

}  // namespace os
