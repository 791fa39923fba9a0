// What it takes to watch a Windows service.
#pragma once

#include <optional>
#include <string>

#include "windows/system.h"

namespace procscope {

// As System::serviceStatus.
std::optional<ServiceStatus> findService(const std::wstring& name);
// For the whole process. Returns false unless its account holds the privilege, as an elevated administrator does.
bool enableDebugPrivilege();

}  // namespace procscope
