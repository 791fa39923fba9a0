// JavaScript arguments as plain C++ values. lib/ has already checked them.
#pragma once

#include <napi.h>

#include <stdexcept>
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

inline std::vector<int> toDescriptors(const Napi::Value& value) {
  const std::vector<Pid> numbers = toPids(value);
  return {numbers.begin(), numbers.end()};
}

inline Machine::Settings toSettings(const Napi::Object& from) {
  Machine::Settings settings;
  const auto disabled = from.Get("disabledSources").As<Napi::Array>();
  for (std::uint32_t i = 0; i < disabled.Length(); ++i) settings.disabledSources.push_back(toText(disabled.Get(i)));
  if (from.Get("procRoot").IsString()) settings.procRoot = toText(from.Get("procRoot"));
  return settings;
}

inline Target toTarget(const Napi::Object& from) {
  const std::string kind = toText(from.Get("kind"));
  if (kind == "pids") return toPids(from.Get("pids"));
  if (kind == "name") return Named{toText(from.Get("name"))};
  if (kind == "service") return Service{toText(from.Get("name"))};
  if (kind == "everything") return Everything();
  if (kind != "command") throw std::invalid_argument("unknown kind of target: " + kind);
  return Command{from.Get("pid").As<Napi::Number>().Uint32Value(),
                 from.Get("launcher").As<Napi::Number>().Uint32Value(),
                 {toText(from.Get("name")), toText(from.Get("argv")).substr(0, kMaxArgvBytes)},
                 from.Get("journal").As<Napi::Number>(),
                 from.Get("traced").ToBoolean()};
}

inline Options toOptions(const Napi::Object& from) {
  Options options;
  options.target = toTarget(from.Get("target").As<Napi::Object>());
  options.snapshot = from.Get("snapshot").ToBoolean();
  options.pss = from.Get("pss").ToBoolean();
  options.processEvents = from.Get("processEvents").ToBoolean();
  options.machineEvents = from.Get("machineEvents").ToBoolean();
  options.patient = from.Get("patient").ToBoolean();
  options.intervalMs = from.Get("intervalMs").As<Napi::Number>();
  options.cpuBudgetPercent = from.Get("cpuBudgetPercent").As<Napi::Number>();
  return options;
}

}  // namespace procscope
