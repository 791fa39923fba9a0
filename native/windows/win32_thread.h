// A thread, opened with the least rights that there are.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "windows/system.h"
#include "windows/win32.h"

namespace procscope {

class Win32Thread final : public TimedHandle {
 public:
  static std::unique_ptr<Win32Thread> open(Pid tid);
  explicit Win32Thread(Handle handle) : handle_(std::move(handle)) {}

  std::optional<Times> times() const override;
  std::optional<std::string> name() const;

  // As System::measureCyclesPerMs.
  static double measureCyclesPerMs();

 private:
  Handle handle_;
};

}  // namespace procscope
