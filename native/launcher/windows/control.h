// The pipe between the launcher and its host.
#pragma once

#include <io.h>

#include <optional>
#include <string>

#include "windows/win32.h"

namespace procscope {

class Control {
 public:
  explicit Control(int descriptor) : pipe_(reinterpret_cast<HANDLE>(_get_osfhandle(descriptor))) {
    SetHandleInformation(pipe_, HANDLE_FLAG_INHERIT, 0);
  }

  template <typename... Numbers>
  void say(std::string line, Numbers... numbers) const {
    ((line += " " + std::to_string(numbers)), ...);
    line += "\n";
    DWORD written = 0;
    WriteFile(pipe_, line.data(), static_cast<DWORD>(line.size()), &written, nullptr);
  }

  // The host says one line at a time. Nothing once it has gone.
  std::optional<std::string> hear() const {
    char line[64];
    DWORD size = 0;
    if (!ReadFile(pipe_, line, sizeof line, &size, nullptr) || size == 0) return std::nullopt;
    return std::string(line, size);
  }

 private:
  HANDLE pipe_;
};

}  // namespace procscope
