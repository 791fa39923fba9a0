// Stands in for a plugin or a helper. It is C++ so that a thousand of them fit in memory.
//
//   plugin provider      has a thread whose wait returns at once
//   plugin executor MS   does a little work that often
//   plugin ...           anything else does nothing
//
// Each exits when its standard input ends.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#ifdef _WIN32
#include <windows.h>

// Windows has no epoll. This is another cheap call, made for ever.
void spin() {
  constexpr SIZE_T kBytes = 1 << 20;
  void* const memory = VirtualAlloc(nullptr, kBytes, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  FillMemory(memory, kBytes, 1);
  for (DWORD protection = PAGE_READONLY;;) VirtualProtect(memory, kBytes, protection, &protection);
}
#else
#include <sys/epoll.h>
#include <unistd.h>

// The pipes are always reported as ready, and nobody uses them.
void spin() {
  const int poller = epoll_create1(0);
  epoll_event events[4] = {{EPOLLOUT, {}}};
  for (int i = 0, ends[2]; i < 4 && pipe(ends) == 0; ++i) epoll_ctl(poller, EPOLL_CTL_ADD, ends[1], events);
  for (;;) epoll_wait(poller, events, 4, -1);
}
#endif

void poll(int periodMs) {
  for (;;) {
    volatile unsigned state = 1;
    for (int i = 0; i < 1'000'000; ++i) state = state * 1664525 + 1013904223;
    std::this_thread::sleep_for(std::chrono::milliseconds(periodMs));
  }
}

int main(int argc, char** argv) {
  const std::string kind = argc > 1 ? argv[1] : "";
  if (kind == "provider") std::thread(spin).detach();
  if (kind == "executor" && argc > 2) std::thread(poll, std::atoi(argv[2])).detach();
  while (std::getchar() != EOF) continue;
  std::_Exit(0);
}
