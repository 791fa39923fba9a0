// Times the Windows Source on a made-up machine of 650 processes and 20,000 threads, and counts its allocations.
// Writing the buffer stands in for the system call, and is left out.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "../test/native/fake_windows.h"

namespace {
std::size_t allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace procscope {

constexpr Pid kProcesses = 650, kThreads = 20'000;

// The first `treeSize` processes are the tree. In each tick, one thread in fifty has run.
void measure(const char* name, Pid treeSize) {
  FakeWindows system;
  for (Pid pid = 1; pid <= kProcesses; ++pid) system.add({pid, pid > 1 && pid <= treeSize ? 1u : 0u, pid}).threads = {};
  for (Pid tid = 0; tid < kThreads; ++tid)
    system.processes[1 + tid % kProcesses]->threads.push_back({20'000 + 4 * tid});

  SharedSnapshot snapshots(system);
  // A thread's handle is a system call, whose cost the fake would only misstate.
  const WindowsFeatures features = WindowsFeatures::probe(system, snapshots, {{"threadTimes"}});
  Options options;
  options.target = Pids{1};
  Tracker tracker;
  const Stopwatch clock;
  WindowsSource source(system, snapshots, features, options, tracker, clock);
  source.start();

  RecordWriter batch;
  std::vector<double> timesMs(200);
  std::size_t steadyAllocations = 0;
  for (std::size_t tick = 0; tick < timesMs.size(); ++tick) {
    std::size_t index = tick;
    for (auto& [pid, process] : system.processes) {
      for (FakeThread& thread : process->threads) {
        if (++index % 50 != 0) continue;
        thread.userMs += 15, process->userMs += 15, ++thread.switches, ++process->cycles;
      }
    }
    batch.clear();
    const std::size_t before = allocations;
    const double startMs = monotonicMs() - system.queryMs;
    source.sample(true);
    tracker.flush(batch, {});
    timesMs[tick] = monotonicMs() - system.queryMs - startMs;
    if (tick >= timesMs.size() / 2) steadyAllocations += allocations - before;
  }
  std::sort(timesMs.begin(), timesMs.end());
  std::printf(R"("%s":{"ms a tick":%f,"allocations in 100 ticks":%zu,"bytes of records":%zu})", name,
              timesMs[timesMs.size() / 2], steadyAllocations, batch.bytes());
}

}  // namespace procscope

int main() {
  std::printf("{");
  procscope::measure("a tree of 50", 50);
  std::printf(",");
  procscope::measure("all 650 in the tree", 650);
  std::printf("}\n");
}
