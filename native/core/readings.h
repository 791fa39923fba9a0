// What a Source reads from the system. Counters run from the birth of their process or thread.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace procscope {

using Pid = std::uint32_t;

// Becomes null in JavaScript.
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// The order is that of STATES in lib/model/columns.ts.
enum class State { Unknown, Running, Sleeping, Blocked, Stopped, Exited };

// The total may come from a finer or newer reading than its split.
struct CpuTime {
  double totalMs = 0;
  double userMs = 0;
  double kernelMs = 0;

  CpuTime operator+(const CpuTime& other) const {
    return {totalMs + other.totalMs, userMs + other.userMs, kernelMs + other.kernelMs};
  }
  CpuTime& operator+=(const CpuTime& other) { return *this = *this + other; }

  // By how much each part exceeds that of `other`; 0 where it does not.
  CpuTime beyond(const CpuTime& other) const {
    const auto excess = [](double a, double b) { return a > b ? a - b : 0; };
    return {excess(totalMs, other.totalMs), excess(userMs, other.userMs), excess(kernelMs, other.kernelMs)};
  }
  CpuTime atMost(const CpuTime& limit) const { return beyond(beyond(limit)); }
};

struct IoCounts {
  double readBytes = kUnknown;
  double writeBytes = kUnknown;
  double readCalls = kUnknown;
  double writeCalls = kUnknown;
  double otherBytes = kUnknown;

  // Adds the reads and writes between two readings. fmax makes 0 of what is not known yet.
  void addGrowth(const IoCounts& from, const IoCounts& to) {
    for (const auto field :
         {&IoCounts::readBytes, &IoCounts::writeBytes, &IoCounts::readCalls, &IoCounts::writeCalls}) {
      this->*field = std::fmax(this->*field, 0) + to.*field - std::fmax(from.*field, 0);
    }
  }
};

// One figure of a reading. The tables below have the names, kinds and order of those in lib/model/counters.ts.
struct Column {
  // Time and Count are cumulative: a Meter starts them at 0 and never lets them fall. A Gauge is passed on as it is.
  enum Kind { CpuTime, Time, Count, Gauge, State };
  static constexpr const char* kKindNames[] = {"cpuTime", "time", "count", "gauge", "state"};

  const char* name;
  Kind kind;
  double value;
};

struct ProcessReading {
  State state = State::Unknown;
  CpuTime cpu;
  double estimatedMs = 0;  // a part of `cpu`, all of it from this capture
  double runs = 0;         // grows when it ran, where that can be known before its time moves
  double threadCount = kUnknown;
  double rssBytes = kUnknown;
  double pssBytes = kUnknown;
  double privateBytes = kUnknown;
  double pageFaults = kUnknown;
  double majorPageFaults = kUnknown;
  IoCounts io;

  constexpr auto columns() const {
    return std::array{
        Column{"cpuMs", Column::CpuTime, cpu.totalMs},      Column{"userMs", Column::CpuTime, cpu.userMs},
        Column{"kernelMs", Column::CpuTime, cpu.kernelMs},  Column{"state", Column::State, static_cast<double>(state)},
        Column{"rssBytes", Column::Gauge, rssBytes},        Column{"pageFaults", Column::Count, pageFaults},
        Column{"readBytes", Column::Count, io.readBytes},   Column{"readCalls", Column::Count, io.readCalls},
        Column{"writeBytes", Column::Count, io.writeBytes}, Column{"writeCalls", Column::Count, io.writeCalls},
        Column{"threadCount", Column::Gauge, threadCount},  Column{"majorPageFaults", Column::Count, majorPageFaults},
        Column{"pssBytes", Column::Gauge, pssBytes},        Column{"privateBytes", Column::Gauge, privateBytes},
        Column{"otherBytes", Column::Count, io.otherBytes}, Column{"estimatedMs", Column::CpuTime, estimatedMs},
    };
  }
};

struct ThreadReading {
  State state = State::Unknown;
  CpuTime cpu;
  double runs = 0;
  double runQueueMs = kUnknown;
  double contextSwitches = kUnknown;
  double wakeups = kUnknown;

  constexpr auto columns() const {
    return std::array{
        Column{"cpuMs", Column::CpuTime, cpu.totalMs},
        Column{"runQueueMs", Column::Time, runQueueMs},
        Column{"contextSwitches", Column::Count, contextSwitches},
        Column{"userMs", Column::CpuTime, cpu.userMs},
        Column{"kernelMs", Column::CpuTime, cpu.kernelMs},
        Column{"wakeups", Column::Count, wakeups},
        Column{"state", Column::State, static_cast<double>(state)},
    };
  }
};

template <typename Reading>
constexpr std::size_t kColumnCount = Reading().columns().size();

// Longer command lines are cut here.
constexpr std::size_t kMaxArgvBytes = 32 * 1024;

// What a process runs. The bytes are the system's and need not be valid UTF-8.
struct Program {
  std::string name;
  std::optional<std::string> argv;  // joined by NUL; on Windows, the command line as it is

  bool operator==(const Program& other) const { return name == other.name && argv == other.argv; }
};

struct ExitStatus {
  double code = kUnknown;
  double signal = kUnknown;
};

// From a status as wait gives it, on Linux or macOS.
inline ExitStatus toExitStatus(std::optional<int> waitStatus) {
  if (!waitStatus) return {};
  const int signal = *waitStatus & 0x7f;
  if (signal != 0) return {kUnknown, static_cast<double>(signal)};
  return {static_cast<double>((*waitStatus >> 8) & 0xff), kUnknown};
}

}  // namespace procscope
