// Names the system call that an instruction pointer is in. A thread enters the kernel through a stub in ntdll or
// win32u, which Windows maps at the same address in every 64-bit process. So our own copies tell, and no other memory
// is read.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace procscope {

class Stubs {
 public:
  Stubs();
  // Empty for any other code.
  std::string_view nameAt(std::uint64_t address) const;

 private:
  std::map<std::uint64_t, std::string_view> byAddress_;
};

}  // namespace procscope
