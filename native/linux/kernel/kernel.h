// All that the Linux source asks of the system. real_kernel.cc implements it, and test/simulator stands in for it.
//
// The tree keeps running between any two calls, so a pid can have another owner at each.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/failure.h"
#include "core/read.h"
#include "core/readings.h"
#include "core/resources.h"
#include "linux/kernel/events/journal_records.h"
#include "linux/kernel/events/perf_records.h"
#include "linux/kernel/features.h"
#include "linux/kernel/proc/parse.h"

namespace procscope {

struct ThreadStat {
  Pid tid;
  Stat stat;
};

// Of a process's descriptors, without its standard streams.
struct DescriptorKinds {
  double sockets = 0;
  double directories = 0;
};

enum class Attachment {
  Attached,
  Gone,
  NoRoom,          // for descriptors
  NoLockedMemory,  // for even the smallest rings
  Denied,          // EACCES, as for the paranoid level or another user's process
  Forbidden,       // EPERM, as from a seccomp filter
  Unsupported,
  Refused,  // for any other reason
};

// For one thread. Where a call takes a `tid`, 0 means the process.
class Kernel {
 public:
  struct Resource {
    virtual ~Resource() = default;
  };
  // Holds a file open, or a timer armed. It must not outlive its Kernel.
  using Handle = std::unique_ptr<Resource>;

  explicit Kernel(const Features& working) : features(working) {}
  virtual ~Kernel() = default;

  const Features& features;

  // Any thread may call this one.
  virtual std::unique_ptr<Kernel> forAnotherThread() const = 0;
  // How many reads have failed for lack of descriptors or memory.
  virtual std::size_t shortages() const = 0;
  // Throws Failure if any has. A reading that is made once must be whole, while a later sample can make good.
  virtual void throwIfShort() const = 0;

  virtual double monotonicMs() = 0;
  virtual double threadCpuMs() = 0;
  virtual Pid ownTid() = 0;

  // These five are empty when they fail.
  virtual std::vector<Pid> listProcesses() = 0;
  // The name is the same at each call.
  virtual std::vector<Pid> listService(const std::string& name) = 0;
  virtual std::vector<Pid> listThreads(Pid pid) = 0;
  virtual std::vector<Pid> readChildren(Pid pid, Pid tid) = 0;
  virtual std::vector<ThreadStat> readThreadStats(Pid pid) = 0;
  virtual std::optional<Pid> readNewestPid() = 0;
  // With hidepid, another user's process is absent from /proc and still runs.
  virtual bool isAnotherUsers(Pid pid) = 0;

  // Given `kept`, the file stays open in it if there are descriptors to spare.
  virtual Read<Stat> readStat(Pid pid, Pid tid, Handle* kept) = 0;
  Read<Stat> readStat(Pid pid, Pid tid = 0) { return readStat(pid, tid, nullptr); }
  // Whether a process whose stat could not be read is there all the same, and kept from us.
  bool isHidden(Pid pid, const Read<Stat>& stat) {
    return stat.failedWith(ReadError::Denied) || (stat.failedWith(ReadError::Absent) && isAnotherUsers(pid));
  }
  virtual Read<Schedstat> readSchedstat(Pid pid, Pid tid, Handle* kept) = 0;
  virtual Status readStatus(Pid pid, Pid tid) = 0;
  virtual std::optional<std::string> readCmdline(Pid pid, Pid tid, std::size_t mostBytes) = 0;
  virtual std::optional<IoCounts> readIo(Pid pid, Pid tid) = 0;
  virtual double readPssBytes(Pid pid, Pid tid) = 0;
  // Empty when it is hidden.
  virtual std::string readWchan(Pid pid, Pid tid) = 0;

  // These four are unknown when they fail.
  virtual double countDescriptors(Pid pid) = 0;
  virtual double readDescriptorLimit(Pid pid) = 0;
  virtual double countAllowedProcessors(Pid pid) = 0;
  virtual double readIdleMs() = 0;
  // That, with the time that processors were idle while I/O was awaited, or were taken by a hypervisor.
  virtual double readUnusedMs() = 0;
  virtual std::optional<DescriptorKinds> readDescriptorKinds(Pid pid) = 0;
  // The text that says which cgroups it is in. Empty when it fails.
  virtual std::string readMembership(Pid pid) = 0;
  // Nothing once they have been removed.
  virtual std::optional<CgroupReading> readCgroup(const std::string& membership) = 0;

  // The inodes of those of its standard streams that are sockets.
  virtual std::vector<std::uint64_t> readStreams(Pid pid) = 0;
  // The inode of the other end of one of the host's own socket pairs.
  virtual std::optional<std::uint64_t> readPeer(int descriptor) = 0;
  // Of all the children that the host has reaped, to the microsecond.
  virtual CpuTime readOwnReaped() = 0;

  // The nanoseconds of all its threads, ended ones too. Nothing once it is reaped, or if `pid` is only a thread id.
  virtual std::optional<std::uint64_t> readCpuClock(Pid pid) = 0;
  // The timer fires at a kernel tick that finds the process running: each time that it has used another `everyMs`, or
  // with 0 at the first such tick alone. Null when refused.
  virtual Handle armTimer(Pid pid, double everyMs) = 0;
  virtual std::optional<Pid> takeFiredTimer() = 0;

  // Keeps hold of how the pid's present owner will end. Null when refused. A process that `isNew` comes first.
  virtual Handle holdExitStatus(Pid pid, bool isNew) = 0;
  // Nothing until it has been reaped.
  virtual std::optional<int> readExitStatus(const Resource& held) = 0;

  virtual bool openJournal(Pid launcher, int descriptor) = 0;
  // Appends what the launcher has seen since the last call. A traced process is a zombie before its record is there.
  virtual void drainJournal(std::vector<JournalRecord>& records) = 0;
  // Whether events or the journal could overflow soon.
  virtual bool recordsPileUp() = 0;

  // For how many more threads our share of descriptors has room.
  virtual std::size_t roomForEvents() = 0;
  // Reports the forks, execs and exits of this thread, and of all that it starts from now on.
  virtual Attachment attachEvents(Pid tid) = 0;
  // Reports those of the whole machine instead, without CPU times. No thread may have been attached.
  virtual Attachment attachMachineEvents() = 0;
  virtual void detachEvents() = 0;
  // Appends the records up to now, in order of time. A process's last one is there before it is a zombie, and its
  // first one before it runs. Returns false if a fork, exec or exit was lost.
  virtual bool drainEvents(std::vector<PerfRecord>& records) = 0;
};

}  // namespace procscope
