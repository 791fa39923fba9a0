#include "windows/win32_services.h"

#include <type_traits>

#include "windows/win32.h"

namespace procscope {

namespace {

struct ServiceCloser {
  void operator()(SC_HANDLE handle) const { CloseServiceHandle(handle); }
};
using ServiceHandle = std::unique_ptr<std::remove_pointer_t<SC_HANDLE>, ServiceCloser>;

}  // namespace

std::optional<ServiceStatus> findService(const std::wstring& name) {
  const ServiceHandle manager(OpenSCManagerW(nullptr, nullptr, SC_MANAGER_CONNECT));
  if (!manager) return std::nullopt;
  // It is opened each time, as a service cannot be removed or installed again while a handle to it is held.
  const ServiceHandle service(OpenServiceW(manager.get(), name.c_str(), SERVICE_QUERY_STATUS));
  if (!service) return GetLastError() == ERROR_ACCESS_DENIED ? std::nullopt : std::optional(ServiceStatus());
  SERVICE_STATUS_PROCESS status{};
  DWORD size = 0;
  if (!QueryServiceStatusEx(service.get(), SC_STATUS_PROCESS_INFO, reinterpret_cast<BYTE*>(&status), sizeof status,
                            &size)) {
    return std::nullopt;
  }
  // The pid of a stopped service may be an old one.
  const DWORD state = status.dwCurrentState;
  return ServiceStatus{state == SERVICE_STOPPED ? 0 : status.dwProcessId,
                       state == SERVICE_START_PENDING || state == SERVICE_STOP_PENDING,
                       (status.dwServiceType & SERVICE_WIN32_SHARE_PROCESS) != 0};
}

bool enableDebugPrivilege() {
  HANDLE opened = nullptr;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &opened)) return false;
  const Handle token(opened);
  TOKEN_PRIVILEGES privileges{};
  privileges.PrivilegeCount = 1;
  privileges.Privileges[0].Attributes = SE_PRIVILEGE_ENABLED;
  // The call succeeds also for a privilege that is not held, and says so in the last error.
  return LookupPrivilegeValueW(nullptr, L"SeDebugPrivilege", &privileges.Privileges[0].Luid) &&
         AdjustTokenPrivileges(token.get(), FALSE, &privileges, 0, nullptr, nullptr) &&
         GetLastError() != ERROR_NOT_ALL_ASSIGNED;
}

}  // namespace procscope
