// A process, opened with the least rights that there are. Nothing here reads its memory.
#pragma once

#include <string_view>

#include "windows/system.h"
#include "windows/win32.h"

namespace procscope {

std::string toUtf8(std::wstring_view text);

class Win32Process final : public ProcessHandle {
 public:
  static std::unique_ptr<Win32Process> open(Pid pid);
  explicit Win32Process(Handle handle) : handle_(std::move(handle)) {}

  std::optional<Times> times() const override;
  std::optional<double> workingSetBytes() const override;
  std::optional<double> peakWorkingSetBytes() const override;
  Pid ppid() const override;
  std::optional<std::uint32_t> exitCode() const override;
  std::optional<std::string> commandLine() const override;
  std::string name() const override;
  // False when the system will not say, as Wine does not for these rights.
  bool isOutside(HANDLE job) const;

 private:
  LONG query(ULONG informationClass, void* buffer, std::size_t size) const;
  std::optional<std::string> queryText(ULONG informationClass) const;

  Handle handle_;
};

}  // namespace procscope
