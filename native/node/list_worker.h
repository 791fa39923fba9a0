// Runs Machine::list off the JavaScript thread.
#pragma once

#include <napi.h>

#include <cstring>
#include <memory>
#include <utility>

#include "core/source.h"

namespace procscope {

// Its promise gives a Float64Array with the fields of each Listing. It deletes itself.
class ListWorker final : public Napi::AsyncWorker {
 public:
  ListWorker(Napi::Env env, std::shared_ptr<Machine> machine, std::vector<Pid> pids)
      : AsyncWorker(env, "procscope"), machine_(std::move(machine)), pids_(std::move(pids)), deferred_(env) {}

  Napi::Promise promise() const { return deferred_.Promise(); }

 private:
  void Execute() override { listings_ = machine_->list(pids_); }

  void OnOK() override {
    auto words = Napi::Float64Array::New(Env(), listings_.size() * sizeof(Listing) / sizeof(double));
    if (!listings_.empty()) std::memcpy(words.Data(), listings_.data(), words.ByteLength());
    deferred_.Resolve(words);
  }

  void OnError(const Napi::Error& error) override { deferred_.Reject(error.Value()); }

  std::shared_ptr<Machine> machine_;
  std::vector<Pid> pids_;
  Napi::Promise::Deferred deferred_;
  std::vector<Listing> listings_;
};

}  // namespace procscope
