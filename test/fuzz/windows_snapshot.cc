// The decoder of Windows snapshots, and the Source on top of it. The input is a few snapshots, one after another.
#include <fuzzer/FuzzedDataProvider.h>

#include "../native/fake_windows.h"

namespace procscope {

class FuzzedWindows final : public FakeWindows {
 public:
  explicit FuzzedWindows(FuzzedDataProvider& input) : input_(input) {}

  // Mostly well-formed, as random bytes would never get past the first record. Then some bytes are overwritten.
  Query querySnapshot(unsigned char* buffer, std::size_t capacity, std::size_t& size) override {
    for (int changes = small(6); changes > 0; --changes) {
      const Pid pid = small(7);
      if (small(3) == 0 && processes.count(pid) != 0) {
        processes[pid]->exitCode = 0;
        continue;
      }
      add({pid, small(7), small(3), u"a.exe", small(200), small(200), small(3)}).threads.resize(small(3), {small(3)});
    }
    const Query result = FakeWindows::querySnapshot(buffer, capacity, size);
    for (int changes = small(4); changes > 0; --changes) {
      buffer[input_.ConsumeIntegralInRange<std::size_t>(0, size - 1)] = small(255);
    }
    if (small(20) == 1) size = input_.ConsumeIntegral<std::uint32_t>();
    return result;
  }

 private:
  std::uint8_t small(std::uint8_t most) { return input_.ConsumeIntegralInRange<std::uint8_t>(0, most); }

  FuzzedDataProvider& input_;
};

// In a buffer of just its size, so that any read past the end is caught.
void decodeRaw(const std::uint8_t* data, std::size_t size) {
  Snapshot snapshot;
  snapshot.reserve(size);
  std::copy_n(data, size, snapshot.data());
  snapshot.decode(size);
  for (const ProcessEntry& process : snapshot.processes()) {
    snapshot.name(process);
    for (std::size_t i = 0; i < process.threadCount(); ++i) process.thread(i).state();
  }
}

void follow(FuzzedDataProvider input) {
  FuzzedWindows system(input);
  system.refusedPid = input.ConsumeIntegralInRange<Pid>(0, 7);
  Options options;
  options.target = Pids{1};
  if (input.ConsumeBool()) options.target = Named{"a"};
  if (input.ConsumeBool()) options.target = Command{1, 2, {}};
  const bool rich = input.ConsumeBool();
  const WindowsFeatures features{rich, rich, rich, rich, rich, rich, rich};
  SharedSnapshot snapshots(system);
  Tracker tracker;
  const Stopwatch clock;
  WindowsSource source(system, snapshots, features, options, tracker, clock);
  RecordWriter out;
  try {
    source.start();
    while (input.remaining_bytes() > 0 && !source.ended()) {
      if (const Pid pid = input.ConsumeIntegralInRange<Pid>(0, 15); pid < 8) {
        system.newcomers.push_back({pid, 1, std::nullopt, system.openProcess(pid)});
      }
      source.sample(true);
      tracker.flush(out, {});
    }
  } catch (const Failure&) {
    // A buffer that is refused ends the capture with an error, as it should.
  }
}

}  // namespace procscope

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  procscope::decodeRaw(data, size);
  procscope::follow({data, size});
  return 0;
}
