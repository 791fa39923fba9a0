// The job object of a launched command. A thread waits on its completion port, so that each new process is opened
// within microseconds, and not at the next sample, when it may have gone.
#pragma once

#include <mutex>
#include <thread>

#include "windows/system.h"
#include "windows/win32.h"

namespace procscope {

class Win32Job final : public Job {
 public:
  static std::unique_ptr<Job> open(Pid launcher);
  Win32Job(Handle job, Handle port) : job_(std::move(job)), port_(std::move(port)), listener_([this] { listen(); }) {}
  ~Win32Job() override;

  std::vector<Newcomer> takeNewcomers() override;
  std::optional<Totals> totals() const override;
  bool contains(Pid pid) const override;

 private:
  void listen();

  const Handle job_;
  const Handle port_;
  std::mutex mutex_;
  std::vector<Newcomer> newcomers_;  // guarded by mutex_
  std::thread listener_;
};

}  // namespace procscope
