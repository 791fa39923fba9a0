#include "launcher/windows/stubs.h"

#include <iterator>

#include "windows/win32.h"

namespace procscope {

namespace {

constexpr std::uint64_t kStubBytes = 32;

// Calls `use(name, address)` for each function that a loaded library exports.
template <typename Use>
void forEachExport(HMODULE library, Use use) {
  if (library == nullptr) return;
  const auto* const base = reinterpret_cast<const char*>(library);
  const auto* const start = reinterpret_cast<const IMAGE_DOS_HEADER*>(base);
  const auto* const headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(base + start->e_lfanew);
  const IMAGE_DATA_DIRECTORY& entry = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT];
  if (entry.Size == 0) return;
  const auto* const exports = reinterpret_cast<const IMAGE_EXPORT_DIRECTORY*>(base + entry.VirtualAddress);
  const auto* const names = reinterpret_cast<const DWORD*>(base + exports->AddressOfNames);
  const auto* const ordinals = reinterpret_cast<const WORD*>(base + exports->AddressOfNameOrdinals);
  const auto* const functions = reinterpret_cast<const DWORD*>(base + exports->AddressOfFunctions);
  for (DWORD i = 0; i < exports->NumberOfNames; ++i) {
    use(std::string_view(base + names[i]), reinterpret_cast<std::uint64_t>(base + functions[ordinals[i]]));
  }
}

}  // namespace

Stubs::Stubs() {
  // Some of ntdll's Nt functions never enter the kernel. Those that do have a second name, which starts with Zw.
  const HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
  forEachExport(ntdll, [&](std::string_view name, std::uint64_t address) {
    if (name.substr(0, 2) == "Zw") byAddress_[address] = name;
  });
  forEachExport(ntdll, [&](std::string_view name, std::uint64_t address) {
    if (name.substr(0, 2) == "Nt" && byAddress_.count(address) != 0) byAddress_[address] = name;
  });
  // It is mapped, and none of it is run.
  const HMODULE win32u =
      LoadLibraryExW(L"win32u.dll", nullptr, DONT_RESOLVE_DLL_REFERENCES | LOAD_LIBRARY_SEARCH_SYSTEM32);
  forEachExport(win32u, [&](std::string_view name, std::uint64_t address) {
    if (name.substr(0, 2) == "Nt") byAddress_[address] = name;
  });
}

std::string_view Stubs::nameAt(std::uint64_t address) const {
  const auto next = byAddress_.upper_bound(address);
  if (next == byAddress_.begin()) return {};
  const auto& [start, name] = *std::prev(next);
  return address - start < kStubBytes ? name : std::string_view();
}

}  // namespace procscope
