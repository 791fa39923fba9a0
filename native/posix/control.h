// All that killTree asks of Linux or macOS. A pid can have another owner at each call.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/read.h"
#include "core/readings.h"

namespace procscope {

enum class Signal { Stop, Continue, Chosen, Kill };
enum class Delivery { Sent, Gone, Denied };
// Of the least stopped of a process's threads.
enum class StopState { Stopped, Uninterruptible, Running };

struct Standing {
  std::string name;
  Pid ppid = 0;
  std::uint64_t start = 0;  // in the units of Listing::start
  bool exited = false;
  bool isThread = false;
  bool isVanishing = false;  // so it shows no parent or tag
  std::uint64_t tag = 0;     // a number that children inherit, and keep when they are adopted
};

class Control {
 public:
  struct Held {
    virtual ~Held() = default;
  };

  virtual ~Control() = default;

  virtual Pid self() const = 0;
  // Differs between PID namespaces.
  virtual std::uint64_t namespaceId() const { return 0; }
  virtual double monotonicMs() = 0;
  // The start time of a process that is born now.
  virtual std::uint64_t startOfNewborn() = 0;
  virtual void sleep(double ms) = 0;

  // In rising order. Empty when it fails.
  virtual std::vector<Pid> listProcesses() = 0;
  virtual Read<Standing> read(Pid pid) = 0;
  // Of one that has been sent Signal::Stop. `Stopped` if the process that had that pid and start has gone.
  virtual StopState readMotion(Pid pid, std::uint64_t start) = 0;
  // Also true of a process that is hidden from us.
  virtual bool exists(Pid pid) = 0;

  // A hold on the pid's present owner. Null when there is none to be had.
  virtual std::unique_ptr<Held> hold(Pid) { return nullptr; }
  // To the process that is `held`, or else to the pid's present owner.
  virtual Delivery send(Pid pid, const Held* held, Signal signal) = 0;
  // Sets Standing::tag, and gives what it was. Nothing when refused.
  virtual std::optional<std::uint64_t> swapTag(Pid, std::uint64_t /* tag */) { return std::nullopt; }
};

}  // namespace procscope
