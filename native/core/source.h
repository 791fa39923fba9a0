// The seam between the portable core and an operating system. One platform folder implements it, chosen at link time.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/failure.h"
#include "core/killer.h"
#include "core/readings.h"
#include "core/target.h"
#include "core/tracker.h"

namespace procscope {

// A process as the JavaScript thread found it, which is before the host can have reaped it. Each platform adds what
// it needs to report one that has gone since.
struct HeldProcess {
  virtual ~HeldProcess() = default;
  double ageMs = kUnknown;
};

struct Options {
  Target target;
  // The target, if that is a child that the host has just started. The capture then starts at its birth.
  std::shared_ptr<HeldProcess> newborn;
  bool snapshot = false;  // one sample, with counters from birth
  bool pss = false;
  bool processEvents = true;
  bool machineEvents = false;  // they may cover the whole machine, where those of threads cannot serve
  bool patient = false;        // nobody waits for the samples, so they may come in long batches
  double intervalMs = 100;
  double cpuBudgetPercent = 10;

  // Null unless the target is of that kind.
  const Command* command() const { return std::get_if<Command>(&target); }
  const Named* named() const { return std::get_if<Named>(&target); }
  const Service* service() const { return std::get_if<Service>(&target); }
  const Everything* everything() const { return std::get_if<Everything>(&target); }
  // Whether it is a program's name or a service's.
  bool byName() const { return named() != nullptr || service() != nullptr; }
  // Whether new roots can turn up.
  bool isOpenEnded() const { return byName() || everything() != nullptr; }
};

struct Capabilities {
  std::vector<std::pair<std::string, bool>> sources;  // each one that this platform can have, and whether it works
  double clockStepMs = 0;                             // the step in which a running thread's CPU time grows
  // A process that uses less than `lightShare` of a core is read only this often, however short the interval.
  double lightIntervalMs = 0;
  double lightShare = 0;
};

struct Hardware {
  unsigned processors = 0;
  std::string wineVersion;  // empty unless this is Wine
  bool ownPids = true;      // false if what is read is another PID namespace's /proc
};

// The little about a process that lib/compat needs. It crosses to JavaScript as it is.
struct Listing {
  double pid, ppid;
  double start;  // in the system's own units
  double ageMs, cpuMs;
  double reapedMs;  // of the children that it has waited for
  double rssBytes;
  double readAtMs;  // on monotonicMs()
};

// Milliseconds on a clock that never jumps and that runs while the machine sleeps.
double monotonicMs();
// The CPU time of the calling thread.
double threadCpuMs();
// Names the calling thread "procscope", and keeps the host's signals away from it.
void becomeSamplingThread();

// Time since the start of a capture.
class Stopwatch {
 public:
  Stopwatch() : originMs_(monotonicMs()) {}
  explicit Stopwatch(double originMs) : originMs_(originMs) {}

  double nowMs() const { return toElapsedMs(monotonicMs()); }
  double toElapsedMs(double monotonic) const { return monotonic - originMs_; }
  double toMonotonicMs(double elapsed) const { return elapsed + originMs_; }

 private:
  double originMs_;
};

// A sleep that another thread can end.
class Sleeper {
 public:
  static std::unique_ptr<Sleeper> create();
  virtual ~Sleeper() = default;
  virtual void sleep(double ms) = 0;
  // Ends this sleep, or else the next one. Any thread may call it.
  virtual void interrupt() = 0;
};

// Follows the tree of one capture. It decides what to read and when, and reports to the Tracker.
// Created, used and destroyed on the sampling thread.
class Source {
 public:
  virtual ~Source() = default;
  // Finds the tree and reads all of it.
  virtual void start() = 0;
  // Reports what changed, and returns the time at which CPU time was read. The last sample leaves nothing for later.
  virtual double sample(bool last) = 0;
  // The next sample reads every process, and puts nothing off.
  virtual void hurry() {}
  // Adds it to the tree, with its descendants, unless it is there. Null if it cannot be followed.
  virtual ProcessRef addRoot(HeldProcess&) { return nullptr; }
  // Whether the last sample left out time that a later one will bring, so that no rate should end there.
  virtual bool partial() const { return false; }
  // Whether nothing is left to wait for.
  virtual bool ended() const = 0;
  // Whether a command has ended, and others of its tree have not.
  virtual bool hasStragglers() const { return false; }
  // Whether the system keeps events for us in a buffer that can overflow; and whether it soon may.
  virtual bool buffersEvents() const { return false; }
  virtual bool eventsPileUp() { return false; }
  // What this capture uses.
  virtual Capabilities capabilities() const = 0;
  // The time spent in sample(), where CPU clocks are too coarse to show our cost.
  virtual double busyMs() const { return 0; }
  // The CPU time of a process that traces the tree for us. No budget can put that off.
  virtual double tracerCpuMs() const { return 0; }
};

// What the samplers of one Node environment share: probe results, limits and whole-machine scans. Thread-safe.
class Machine {
 public:
  struct Settings {
    std::vector<std::string> disabledSources;
    std::string procRoot = "/proc";

    bool disables(const char* source) const {
      return std::any_of(disabledSources.begin(), disabledSources.end(),
                         [source](const std::string& word) { return word == "all" || word == source; });
    }
  };

  static std::shared_ptr<Machine> open(const Settings& settings);
  virtual ~Machine() = default;
  // May take some tens of milliseconds.
  virtual Capabilities capabilities() const = 0;
  virtual Hardware hardware() const = 0;
  // Those of `pids` that exist; with none, every process.
  virtual std::vector<Listing> list(const std::vector<Pid>& pids) = 0;
  // Null if there is no such process, and throws if that cannot be told. `streams` are the host's ends of its stdio.
  virtual std::unique_ptr<HeldProcess> hold(Pid, const std::vector<int>& /* streams */) { return nullptr; }
  // Switches on, for the whole process, what its account holds that opens others' processes. Returns whether it did.
  virtual bool claimPrivileges() { return false; }
  // `signal` is the number of the one that asks. The result must not outlive this.
  virtual std::unique_ptr<Killer> createKiller(const std::vector<Seed>& /*seeds*/, int /*signal*/) {
    throw Failure("ERR_UNSUPPORTED_PLATFORM", "procscope cannot end processes on this system");
  }
  // The arguments outlive the Source.
  virtual std::unique_ptr<Source> createSource(const Options& options, Tracker& tracker, const Stopwatch& clock) = 0;
};

}  // namespace procscope
