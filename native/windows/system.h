// All that the Windows Source asks of Windows. win32_system.cc implements it, and tests fake what Wine cannot do.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/readings.h"

namespace procscope {

// Of a thread or a process. While it is held, the id cannot be reused, and the final times can be read after exit.
class TimedHandle {
 public:
  struct Times {
    std::uint64_t createTime = 0;
    CpuTime cpu;
  };

  virtual ~TimedHandle() = default;
  virtual std::optional<Times> times() const = 0;
};

class ProcessHandle : public TimedHandle {
 public:
  virtual std::optional<double> workingSetBytes() const = 0;
  // It can still be read once the process has ended.
  virtual std::optional<double> peakWorkingSetBytes() const = 0;
  virtual Pid ppid() const = 0;
  // Nothing while it runs.
  virtual std::optional<std::uint32_t> exitCode() const = 0;
  // Nothing once it has ended.
  virtual std::optional<std::string> commandLine() const = 0;
  virtual std::string name() const = 0;
};

// The job object that the launcher put a command in.
class Job {
 public:
  // A process that joined, as it was moments later. If it had already gone, only its pid is known.
  struct Newcomer {
    Pid pid = 0;
    Pid ppid = 0;
    std::optional<std::string> commandLine;
    std::unique_ptr<ProcessHandle> handle;
  };

  // Of all members, ended ones included.
  struct Totals {
    CpuTime cpu;
    std::uint32_t processes = 0;
    std::uint32_t activeProcesses = 0;
  };

  virtual ~Job() = default;
  // Windows does not promise to announce every one.
  virtual std::vector<Newcomer> takeNewcomers() = 0;
  virtual std::optional<Totals> totals() const = 0;
  virtual bool contains(Pid pid) const = 0;
};

struct ServiceStatus {
  Pid pid = 0;           // 0 unless it is installed and has a process
  bool pending = false;  // while it starts or stops, the pid may be an old one
  bool shared = false;   // its process may run other services too
};

// Thread-safe.
class System {
 public:
  enum class Query { Done, TooSmall, Failed };

  virtual ~System() = default;
  // Sets `size` to the bytes that were written, or that are needed.
  virtual Query querySnapshot(unsigned char* buffer, std::size_t capacity, std::size_t& size) = 0;
  // These give null or nothing when they are refused.
  virtual std::unique_ptr<ProcessHandle> openProcess(Pid pid) = 0;
  virtual std::unique_ptr<TimedHandle> openThread(Pid tid) = 0;
  virtual std::unique_ptr<Job> openJob(Pid launcher) = 0;
  virtual std::optional<std::string> threadName(Pid tid) = 0;
  virtual std::optional<ServiceStatus> serviceStatus(const std::string& name) = 0;
  virtual double ownHandleCount() const = 0;
  // Also true of a process that we may not open.
  virtual bool hasProcess(Pid pid) = 0;
  // Returns false if we may not. The caller holds a handle, so that the pid is of the process that it means.
  virtual bool terminate(Pid pid) = 0;
  // How fast the cycle count of a running thread grows. It takes about a millisecond, and gives 0 if there is none.
  virtual double measureCyclesPerMs() = 0;
  // On the clock of create times.
  virtual std::uint64_t now() const = 0;
  virtual Pid ownPid() const = 0;
  virtual Pid ownTid() const = 0;
  // In lower case, by the rules of file names.
  virtual std::string foldCase(const std::string& name) const = 0;
};

}  // namespace procscope
