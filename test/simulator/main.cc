// usage: simulator                     lists the scenarios
//        simulator SCENARIO            runs one
//        simulator FIRST_SEED COUNT    runs random histories, and prints the seed of each that fails, and why
// With a COUNT of 1, it also tells that whole history, with each reading.
#include <iostream>

#include "history.h"
#include "scenarios.h"

namespace {

constexpr int kMostShown = 10;

int runHistories(std::uint64_t first, std::uint64_t count) {
  int failures = 0;
  for (std::uint64_t seed = first; seed < first + count && failures < kMostShown; ++seed) {
    try {
      simulator::History(seed, count == 1 ? &std::cout : nullptr).run();
    } catch (const std::exception& error) {
      std::cout << "seed " << seed << ": " << error.what() << std::endl;
      ++failures;
    }
  }
  return failures > 0 ? 1 : 0;
}

}  // namespace

int main(int argc, char** argv) {
  return argc == 3 ? runHistories(std::stoull(argv[1]), std::stoull(argv[2])) : listOrRunCase(argc, argv);
}
