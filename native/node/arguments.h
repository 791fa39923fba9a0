// JavaScript arguments as plain C++ values. lib/ has already checked them.
#pragma once

#include <napi.h>

#include <string>

#include "core/source.h"

namespace procscope {

inline std::string toText(const Napi::Value& value) { return value.As<Napi::String>().Utf8Value(); }

inline std::vector<Pid> toPids(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<Pid> pids;
  for (std::uint32_t i = 0; i < array.Length(); ++i) pids.push_back(array.Get(i).As<Napi::Number>());
  return pids;
}

inline Machine::Settings toSettings(const Napi::Object& from) {
  Machine::Settings settings;
  const auto disabled = from.Get("disabledSources").As<Napi::Array>();
  for (std::uint32_t i = 0; i < disabled.Length(); ++i) settings.disabledSources.push_back(toText(disabled.Get(i)));
  if (from.Get("procRoot").IsString()) settings.procRoot = toText(from.Get("procRoot"));
  return settings;
}

inline Options toOptions(const Napi::Object& from) {
  Options options;
  options.pids = toPids(from.Get("pids"));
  if (from.Get("name").IsString()) options.name = toText(from.Get("name"));
  if (from.Get("command").IsObject()) {
    const auto command = from.Get("command").As<Napi::Object>();
    options.command = Command{command.Get("launcher").As<Napi::Number>().Uint32Value(),
                              {toText(command.Get("name")), toText(command.Get("argv")).substr(0, kMaxArgvBytes)}};
  }
  options.everything = from.Get("everything").ToBoolean();
  options.snapshot = from.Get("snapshot").ToBoolean();
  options.pss = from.Get("pss").ToBoolean();
  options.processEvents = from.Get("processEvents").ToBoolean();
  options.intervalMs = from.Get("intervalMs").As<Napi::Number>();
  options.cpuBudgetPercent = from.Get("cpuBudgetPercent").As<Napi::Number>();
  return options;
}

}  // namespace procscope
