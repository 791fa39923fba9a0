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
  // Replaces the contents of `batch` with all the records so far.
  void take(RecordWriter& batch);
  // Counts CPU time that the consumer spent on our behalf against the budget.
  void charge(double cpuMs) { consumerCpuMs_ = consumerCpuMs_ + cpuMs; }

 private:
  void run();
  void sampleUntilEnd();
  bool sleepUntil(double deadlineMs, double nowMs, const Stopwatch& clock, Source& source);
  void publish(Tracker& tracker, TickStats& stats, bool force);
  void notify();

  const std::shared_ptr<Machine> machine_;
  const Options options_;
  const std::function<void()> onRecords_;
  const std::unique_ptr<Sleeper> sleeper_ = Sleeper::create();
  std::atomic<bool> stopping_{false};
  std::atomic<bool> notified_{false};
  std::atomic<double> consumerCpuMs_{0};
  std::mutex mutex_;
  RecordWriter buffer_;  // guarded by mutex_
  std::thread thread_;
};

}  // namespace procscope
