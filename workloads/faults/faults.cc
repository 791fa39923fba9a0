// Programs with one known fault each, or healthy in a way that looks like one.
// usage: faults NAME [SECONDS]
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t kMegabyte = 1 << 20;
double deadline;

double Now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }
double Left() { return deadline - Now(); }
bool Running() { return Left() > 0; }
void Sleep(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }
void Rest() { Sleep(Left()); }

void Check(bool succeeded, const char* what) {
  if (succeeded) return;
  perror(what);
  exit(2);
}

void Compute(double seconds) {
  const double end = Now() + seconds;
  while (Now() < end) {
    for (volatile int i = 0; i < 200; i = i + 1) continue;
  }
}

template <typename Work>
void Start(Work work) {
  const pid_t pid = fork();
  Check(pid >= 0, "fork");
  if (pid > 0) return;
  work();
  _exit(0);
}

void WaitForChildren() {
  while (wait(nullptr) > 0) continue;
}

void Limit(int resource, rlim_t most) {
  const rlimit limit{most, most};
  Check(setrlimit(resource, &limit) == 0, "setrlimit");
}

char* Take(size_t bytes, int sharing = MAP_PRIVATE) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  Check(memory != MAP_FAILED, "mmap");
  return static_cast<char*>(memset(memory, 1, bytes));
}

struct Pipe {
  Pipe() {
    int ends[2];
    Check(pipe(ends) == 0, "pipe");
    reader = ends[0];
    writer = ends[1];
  }
  int reader, writer;
};

struct Loopback {
  explicit Loopback(int type) : fd(socket(AF_INET, type, 0)) {
    place.sin_family = AF_INET;
    place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    Check(bind(fd, address(), size) == 0 && getsockname(fd, address(), &size) == 0, "bind");
  }
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&place); }
  int fd;
  sockaddr_in place{};
  socklen_t size = sizeof place;
};

// An event loop that never waits, and does some work of its own on each turn.
void RuntimeSpin() {
  const int poller = epoll_create1(0);
  epoll_event event{EPOLLOUT, {}};
  Check(epoll_ctl(poller, EPOLL_CTL_ADD, Pipe().writer, &event) == 0, "epoll_ctl");
  while (Running()) {
    const double start = Now();
    for (int i = 0; i < 20; i++) epoll_wait(poller, &event, 1, -1);
    Compute(0.8 * (Now() - start));
  }
}

void BrokenPipe() {
  signal(SIGPIPE, SIG_IGN);
  const Pipe log;
  close(log.reader);
  while (Running()) {
    if (write(log.writer, "failed\n", 7) < 0) Compute(20e-6);
  }
}

void AcceptLoop() {
  Loopback server(SOCK_STREAM);
  const int log = open("/dev/null", O_WRONLY);
  Check(listen(server.fd, 1) == 0, "listen");
  Check(connect(socket(AF_INET, SOCK_STREAM, 0), server.address(), server.size) == 0, "connect");
  Limit(RLIMIT_NOFILE, 3);
  while (Running()) {
    if (accept(server.fd, nullptr, nullptr) < 0) dprintf(log, "cannot accept: %m\n");
  }
}

void StatPolling() {
  struct stat status;
  while (Running()) {
    const double end = Now() + 0.04;
    while (Now() < end) stat("/usr/bin/env", &status);
    Sleep(0.1);
  }
}

void UserLoop() { Compute(Left()); }

void Crashes() {
  for (int i = 0; i < 40; i++) {
    Start([] {
      Sleep(0.08);
      raise(SIGSEGV);
    });
    WaitForChildren();
  }
}

void Fail() {
  Compute(0.1);
  exit(1);
}

void Restarts() {
  while (Running()) {
    Start([] { execl("/proc/self/exe", "server", "fail", nullptr); });
    WaitForChildren();
  }
}

void Zombies() {
  for (int i = 0; i < 300; i++) Start([] {});
  Rest();
}

void LeakMemory() {
  for (; Running(); Sleep(0.1)) Take(2 * kMegabyte);
}

void LeakThreads() {
  for (; Running(); Sleep(0.05)) std::thread(pause).detach();
}

void LeakFiles() {
  for (; Running(); Sleep(0.03)) open("/dev/null", O_RDONLY);
}

// Ends by SIGALRM.
void Deadlock() {
  static std::mutex mutex;
  Compute(0.5);
  alarm(std::max(1.0, std::floor(Left())));
  mutex.lock();
  mutex.lock();
}

void SharedMemory() {
  constexpr size_t kSize = 100 * kMegabyte;
  const volatile char* table = Take(kSize, MAP_SHARED);
  for (int i = 0; i < 20; i++) {
    Start([table] {
      for (size_t at = 0; at < kSize; at += 4096) static_cast<void>(table[at]);
      Rest();
    });
  }
  WaitForChildren();
}

void MemorySpike() {
  Sleep(2);
  munmap(Take(40 * kMegabyte), 40 * kMegabyte);
  Rest();
}

void MemoryHog() {
  Start([] {
    for (int i = 0; i < 20; i++, Sleep(0.05)) Take(20 * kMegabyte);
  });
  WaitForChildren();
}

void NestedStorm() {
  for (int i = 0; i < 120; i++) Start([] { execlp("timeout", "timeout", "9", "sleep", "4", nullptr); });
  WaitForChildren();
}

void HealthySender() {
  Loopback self(SOCK_DGRAM);
  char packet[1200] = {};
  while (Running()) {
    Check(sendto(self.fd, packet, sizeof packet, 0, self.address(), self.size) > 0, "sendto");
    Check(recv(self.fd, packet, sizeof packet, 0) > 0, "recv");
  }
}

// A server with a process for each connection.
void HealthyPool() {
  std::vector<Pipe> connections;
  for (int i = 0; i < 120; i++) {
    Start([reader = connections.emplace_back().reader] {
      for (char request; read(reader, &request, 1) == 1 && request != 'q';) Compute(300e-6);
    });
  }
  for (size_t i = 0; Running(); i++, Sleep(300e-6)) {
    Check(write(connections[i % connections.size()].writer, "r", 1) == 1, "write");
  }
  for (const Pipe& connection : connections) Check(write(connection.writer, "q", 1) == 1, "write");
  WaitForChildren();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> programs = {
      {"runtime_spin", RuntimeSpin},
      {"broken_pipe", BrokenPipe},
      {"accept_loop", AcceptLoop},
      {"stat_polling", StatPolling},
      {"user_loop", UserLoop},
      {"crashes", Crashes},
      {"restarts", Restarts},
      {"zombies", Zombies},
      {"leak_memory", LeakMemory},
      {"leak_threads", LeakThreads},
      {"leak_files", LeakFiles},
      {"deadlock", Deadlock},
      {"shared_memory", SharedMemory},
      {"memory_spike", MemorySpike},
      {"memory_hog", MemoryHog},
      {"nested_storm", NestedStorm},
      {"healthy_pool", HealthyPool},
      {"healthy_sender", HealthySender},
      {"fail", Fail},
  };
  const auto program = programs.find(argc > 1 ? argv[1] : "");
  if (program == programs.end()) {
    fputs("usage: faults NAME [SECONDS]\n", stderr);
    return 2;
  }
  Limit(RLIMIT_CORE, 0);
  deadline = Now() + (argc > 2 ? atof(argv[2]) : 12);
  program->second();
}
