// The addon's exports, and what one Node environment shares. lib/sampling/addon.ts has the types.
#include <napi.h>

#include <memory>

#include "core/source.h"
#include "node/arguments.h"
#include "node/capture_handle.h"
#include "node/killer_handle.h"
#include "node/list_worker.h"

namespace procscope {

class Addon : public Napi::Addon<Addon> {
 public:
  Addon(Napi::Env, Napi::Object exports) {
    DefineAddon(exports,
                {InstanceMethod("open", &Addon::open), InstanceMethod("capabilities", &Addon::capabilities),
                 InstanceMethod("columns", &Addon::columns), InstanceMethod("list", &Addon::list),
                 InstanceMethod("capture", &Addon::capture), InstanceMethod("ageOf", &Addon::ageOf),
                 InstanceMethod("killer", &Addon::killer), InstanceMethod("claimPrivileges", &Addon::claimPrivileges)});
  }

 private:
  // open(settings): probes the machine, and describes it. It comes before any other call.
  Napi::Value open(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    translatingFailures(env, [&] { machine_ = Machine::open(toSettings(info[0].As<Napi::Object>())); });

    const Hardware hardware = machine_->hardware();
    Napi::Object result = Napi::Object::New(env);
    result.Set("processors", hardware.processors);
    result.Set("wineVersion", hardware.wineVersion);
    result.Set("ownPids", hardware.ownPids);
    return result;
  }

  Napi::Value capabilities(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    Capabilities capabilities;
    translatingFailures(env, [&] { capabilities = machine()->capabilities(); });
    Napi::Object sources = Napi::Object::New(env);
    for (const auto& [name, works] : capabilities.sources) sources.Set(name, works);
    Napi::Object result = Napi::Object::New(env);
    result.Set("sources", sources);
    result.Set("clockStepMs", capabilities.clockStepMs);
    return result;
  }

  Napi::Value columns(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    const auto describe = [env](const auto& table) {
      Napi::Array list = Napi::Array::New(env);
      for (const Column& column : table) {
        Napi::Object described = Napi::Object::New(env);
        described.Set("name", column.name);
        described.Set("kind", Column::kKindNames[column.kind]);
        list.Set(list.Length(), described);
      }
      return list;
    };
    Napi::Object result = Napi::Object::New(env);
    result.Set("process", describe(ProcessReading().columns()));
    result.Set("thread", describe(ThreadReading().columns()));
    return result;
  }

  // list(pids): a promise of listings.
  Napi::Value list(const Napi::CallbackInfo& info) {
    ListWorker* worker = nullptr;
    translatingFailures(info.Env(), [&] { worker = new ListWorker(info.Env(), machine(), toPids(info[0])); });
    worker->Queue();
    return worker->promise();
  }

  // ageOf(pid): in milliseconds, or NaN.
  Napi::Value ageOf(const Napi::CallbackInfo& info) {
    std::unique_ptr<HeldProcess> held;
    translatingFailures(info.Env(), [&] { held = machine()->hold(info[0].As<Napi::Number>(), {}); });
    return Napi::Number::New(info.Env(), held ? held->ageMs : kUnknown);
  }

  // capture(options, onRecords): starts a sampling thread.
  Napi::Value capture(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    Napi::Value handle;
    translatingFailures(env, [&] {
      const auto given = info[0].As<Napi::Object>();
      Options options = toOptions(given);
      const Napi::Value streams = given.Get("target").As<Napi::Object>().Get("newborn");
      if (streams.IsArray()) options.newborn = machine()->hold(pidsOf(options.target).at(0), toDescriptors(streams));
      handle = startCapture(env, machine(), std::move(options), info[1].As<Napi::Function>());
    });
    return handle;
  }

  // killer(seeds, signal): fixes which processes are meant, and signals none yet.
  Napi::Value killer(const Napi::CallbackInfo& info) {
    Napi::Value handle;
    translatingFailures(info.Env(), [&] {
      handle = createKiller(info.Env(), machine(), info[0].As<Napi::Array>(), info[1].As<Napi::Number>());
    });
    return handle;
  }

  Napi::Value claimPrivileges(const Napi::CallbackInfo& info) {
    bool claimed = false;
    translatingFailures(info.Env(), [&] { claimed = machine()->claimPrivileges(); });
    return Napi::Boolean::New(info.Env(), claimed);
  }

  const std::shared_ptr<Machine>& machine() const {
    if (!machine_) throw std::logic_error("open() must be called first");
    return machine_;
  }

  template <typename Action>
  static void translatingFailures(Napi::Env env, Action action) {
    const auto coded = [env](const char* code, const char* message) {
      Napi::Error error = Napi::Error::New(env, message);
      error.Set("code", code);
      return error;
    };
    try {
      action();
    } catch (const Napi::Error&) {
      throw;
    } catch (const Failure& failure) {
      throw coded(failure.code, failure.what());
    } catch (const std::exception& error) {
      throw coded("ERR_SAMPLING_FAILED", error.what());
    }
  }

  std::shared_ptr<Machine> machine_;
};

NODE_API_NAMED_ADDON(procscope, Addon)

}  // namespace procscope
