// Ties a Capture to a Node environment.
#pragma once

#include <napi.h>

#include <memory>

#include "core/source.h"

namespace procscope {

// Returns the NativeCapture of lib/sampling/addon.ts. The capture lives until close(), or until its environment ends.
Napi::Object startCapture(Napi::Env env, std::shared_ptr<Machine> machine, Options options, Napi::Function onRecords);

}  // namespace procscope
