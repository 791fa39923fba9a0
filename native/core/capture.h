// The sampling thread, and the bounded buffer that it fills. It never waits for the consumer.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "core/records.h"
#include "core/source.h"

namespace procscope {

// Public methods are called by the thread that created it.
class Capture {
 public:
  // The sampling thread calls `onRecords` when there is something to take, and not again until that was taken.
  Capture(std::shared_ptr<Machine> machine, Options options, std::function<void()> onRecords);
  // Stops the thread and waits for it.
  ~Capture();

  // Asks for a last sample and an End record.
  void stop();
  // These two return the number of their request. A Root record answers one, and a sample and an Answer the other.
  double addRoot(Pid pid, const std::vector<int>& streams);
  double sampleNow();
  // Blocks until the first sample has been taken, or for that long.
  void awaitStart(double mostMs) { started_->sleep(mostMs); }
  double nowMs() const { return clock_.nowMs(); }
  // Replaces the contents of `batch` with all the records so far.
  void take(RecordWriter& batch);
  // Counts CPU time that the consumer spent on our behalf against the budget.
  void charge(double cpuMs) { consumerCpuMs_ = consumerCpuMs_ + cpuMs; }

 private:
  // Why the tree is read. What a glance finds is published with the next sample.
  enum class Occasion { Deadline, Early, Glance };

  struct Requests {
    std::vector<std::pair<double, std::unique_ptr<HeldProcess>>> roots;
    double sample = 0;
  };

  void run();
  void sampleUntilEnd();
  Occasion sleepUntil(double deadlineMs, double glanceMs, double nowMs, Source& source);
  Requests takeRequests();
  // Returns the size of the batch so far.
  std::size_t publish(Tracker& tracker, TickStats& stats, bool force, double answered = 0);
  void notify();

  const std::shared_ptr<Machine> machine_;
  const Options options_;
  const std::function<void()> onRecords_;
  const Stopwatch clock_;
  const std::unique_ptr<Sleeper> sleeper_ = Sleeper::create();
  const std::unique_ptr<Sleeper> started_ = Sleeper::create();
  std::atomic<bool> hasRequests_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> notified_{false};
  std::atomic<double> consumerCpuMs_{0};
  std::mutex mutex_;
  RecordWriter buffer_;  // guarded by mutex_
  std::mutex requestsMutex_;
  Requests requests_;  // guarded by requestsMutex_
  double lastRequest_ = 0;
  std::thread thread_;
};

}  // namespace procscope
