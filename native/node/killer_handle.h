// A Killer as JavaScript sees it: NativeKiller in lib/sampling/addon.ts.
#pragma once

#include <napi.h>

#include <memory>
#include <utility>

#include "core/source.h"

namespace procscope {

struct HeldKiller {
  std::shared_ptr<Machine> machine;  // outlives the Killer
  std::unique_ptr<Killer> killer;
};

// Runs one step off the JavaScript thread. Node waits for it before a worker or the process ends. It deletes itself.
class KillWorker final : public Napi::AsyncWorker {
 public:
  KillWorker(Napi::Env env, std::shared_ptr<HeldKiller> held, Killer::Step step)
      : AsyncWorker(env, "procscope"), held_(std::move(held)), step_(step), deferred_(env) {}

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  void Execute() override {
    try {
      done_ = held_->killer->step(step_);
    } catch (const Failure& failure) {
      code_ = failure.code;
      throw;
    }
  }

  void OnOK() override { deferred_.Resolve(Napi::Boolean::New(Env(), done_)); }

  void OnError(const Napi::Error& error) override {
    error.Value().Set("code", code_);
    deferred_.Reject(error.Value());
  }

  std::shared_ptr<HeldKiller> held_;
  Killer::Step step_;
  Napi::Promise::Deferred deferred_;
  bool done_ = false;
  const char* code_ = "ERR_SAMPLING_FAILED";
};

inline Napi::Value createKiller(Napi::Env env, const std::shared_ptr<Machine>& machine, const Napi::Array& from,
                                int signal) {
  std::vector<Seed> seeds;
  for (std::uint32_t i = 0; i < from.Length(); ++i) {
    const auto seed = from.Get(i).As<Napi::Object>();
    seeds.push_back({seed.Get("pid").As<Napi::Number>().Uint32Value(), seed.Get("start").As<Napi::Number>()});
  }
  const auto held = std::make_shared<HeldKiller>(HeldKiller{machine, machine->createKiller(seeds, signal)});

  const auto step = [held](const Napi::CallbackInfo& info) -> Napi::Value {
    const std::string word = info[0].As<Napi::String>();
    const auto kind = word == "ask" ? Killer::Step::Ask : word == "wait" ? Killer::Step::Wait : Killer::Step::Force;
    auto* const worker = new KillWorker(info.Env(), held, kind);
    worker->Queue();
    return worker->promise();
  };
  const auto close = [held](const Napi::CallbackInfo& info) -> Napi::Value {
    Napi::Array list = Napi::Array::New(info.Env());
    for (const Outcome& outcome : std::exchange(held->killer, nullptr)->outcomes()) {
      Napi::Object described = Napi::Object::New(info.Env());
      described.Set("pid", outcome.pid);
      described.Set("name",
                    outcome.name ? Napi::Value(Napi::String::New(info.Env(), *outcome.name)) : info.Env().Null());
      described.Set("kind", Outcome::kKindNames[outcome.kind]);
      list.Set(list.Length(), described);
    }
    return list;
  };
  Napi::Object handle = Napi::Object::New(env);
  handle.Set("step", Napi::Function::New(env, step));
  handle.Set("close", Napi::Function::New(env, close));
  return handle;
}

}  // namespace procscope
