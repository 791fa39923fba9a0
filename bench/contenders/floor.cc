// usage: floor INTERVAL_MS WARM_UP_MS MEASURE_MS
// Wakes on a fixed grid and does nothing. Prints the same result as steady-state.js.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

int main(int, char** argv) {
  using Clock = std::chrono::steady_clock;
  const std::chrono::milliseconds interval(std::atoi(argv[1]));
  const auto wake = [interval](int times) {
    const Clock::time_point start = Clock::now();
    for (int time = 1; time <= times; ++time) std::this_thread::sleep_until(start + time * interval);
  };
  wake(std::atoi(argv[2]) / std::atoi(argv[1]));
  const int samples = std::atoi(argv[3]) / std::atoi(argv[1]);
  const Clock::time_point start = Clock::now();
  const std::clock_t startCpu = std::clock();
  wake(samples);
  std::printf(R"({"cpuMs":%f,"samples":%d,"seconds":%f})", 1e3 * (std::clock() - startCpu) / CLOCKS_PER_SEC, samples,
              std::chrono::duration<double>(Clock::now() - start).count());
}
