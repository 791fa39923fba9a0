// The threads of one process on Windows. Snapshots list them and give their states. Between snapshots, those that are
// running are read through their handles.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "windows/context.h"
#include "windows/snapshot.h"

namespace procscope {

class WindowsThreads {
 public:
  // CPU time that the first snapshot shows in a process `fromBirth` was used after `sinceMs`.
  WindowsThreads(WindowsContext& context, bool fromBirth, double sinceMs)
      : context_(context), listedAtMs_(sinceMs), fromBirth_(fromBirth) {}

  // Returns the liveliest of their states.
  State read(const ProcessRef& process, const ProcessEntry& entry, double takenAtMs);
  // Reads those that were charged time lately. Returns whether there are any.
  bool poll();
  // Reads the others too, if the process has used more since the snapshot than is known of its threads.
  void explain(double usedMs);
  // What their handles have shown beyond the last snapshot.
  const CpuTime& sinceSnapshot() const { return sinceSnapshot_; }
  // Lets go of their handles.
  void clear();

 private:
  struct Thread {
    Pid tid = 0;
    std::uint64_t createTime = 0;
    ThreadRef tracked;
    ThreadReading reading;
    std::unique_ptr<TimedHandle> handle;
    WideCounter contextSwitches;
    double foundAtMs = 0;
    double namedAtMs = 0;
    double listedAtMs = 0;
    double lookedAtMs = 0;
    double chargedAtMs = 0;
    double listedCpuMs = -1;
    std::uint32_t listedSwitches = 0;
    bool hot = false;
    bool refused = false;
  };

  void read(const ProcessRef& process, const ThreadEntry& entry, double takenAtMs);
  void poll(Thread& thread);
  void heat(Thread& thread);
  void end(Thread& thread);

  WindowsContext& context_;
  std::unordered_map<Pid, Thread> threads_;
  std::vector<Thread*> hot_;
  CpuTime sinceSnapshot_;
  double listedAtMs_;
  bool fromBirth_;  // true of any thread that is found from now on
  bool searchHelps_ = true;
};

}  // namespace procscope
