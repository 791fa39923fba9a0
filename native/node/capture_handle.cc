#include "node/capture_handle.h"

#include <cstring>
#include <utility>

#include "core/capture.h"
#include "node/arguments.h"

namespace procscope {

namespace {

constexpr std::size_t kLargeBatchBytes = 256 * 1024;

// Used on the JavaScript thread alone. The sampling thread only calls `wake_`, and is joined before that is released:
// Node 20 can free a thread-safe function at teardown while another thread still holds it (nodejs/node#55706).
class CaptureHandle {
 public:
  static std::shared_ptr<CaptureHandle> start(Napi::Env env, std::shared_ptr<Machine> machine, Options options,
                                              Napi::Function onRecords) {
    auto handle = std::make_shared<CaptureHandle>();
    handle->env_ = env;
    // The finalizer keeps the handle alive for as long as Node can call us.
    handle->wake_ = Wake::New(env, onRecords, "procscope", 0, 1, static_cast<std::nullptr_t*>(nullptr),
                              [handle](Napi::Env, void*, std::nullptr_t*) {});
    try {
      handle->capture_ = std::make_unique<Capture>(std::move(machine), std::move(options),
                                                   [wake = handle->wake_] { wake.NonBlockingCall(); });
    } catch (...) {
      handle->wake_.Release();
      throw;
    }
    // Hooks run last in, first out, so this one runs before that of the thread-safe function.
    napi_add_env_cleanup_hook(env, onTeardown, handle.get());
    return handle;
  }

  void stop() {
    if (capture_) capture_->stop();
  }

  Capture& open() const {
    if (!capture_) throw Napi::Error::New(env_, "the capture is closed");
    return *capture_;
  }

  void keepAlive(bool keep) {
    if (!capture_) return;
    keep ? wake_.Ref(env_) : wake_.Unref(env_);
  }

  // Passes the records so far to `consume`, whose CPU time counts as ours.
  void drain(const Napi::Function& consume) {
    if (!capture_) return;
    const double startMs = threadCpuMs();
    capture_->take(batch_);
    if (batch_.bytes() == 0) return;
    // A copy, as Electron refuses external buffers.
    auto words = Napi::Float64Array::New(env_, batch_.words().size());
    std::memcpy(words.Data(), batch_.words().data(), batch_.bytes());
    // The first batch of a large tree takes megabytes, which would stay for good, and its copy until a collection.
    const bool large = batch_.bytes() > kLargeBatchBytes;
    if (large) batch_ = {};
    consume.Call({words});
    if (large) words.ArrayBuffer().Detach();
    // Like the first reading of the tree, its decoding is outside the budget.
    if (capture_ && std::exchange(drained_, true)) capture_->charge(threadCpuMs() - startMs);
  }

  void close() {
    if (!capture_) return;
    napi_remove_env_cleanup_hook(env_, onTeardown, this);
    capture_.reset();
    batch_ = {};
    wake_.Release();
  }

 private:
  static void onWake(Napi::Env env, Napi::Function onRecords, std::nullptr_t*, void*) {
    if (static_cast<napi_env>(env) == nullptr) return;
    // The plain call fails quietly in a worker that is being terminated, where the C++ one would throw through Node.
    napi_value receiver;
    if (napi_get_undefined(env, &receiver) == napi_ok)
      napi_call_function(env, receiver, onRecords, 0, nullptr, nullptr);
  }
  using Wake = Napi::TypedThreadSafeFunction<std::nullptr_t, void, onWake>;

  static void onTeardown(void* handle) { static_cast<CaptureHandle*>(handle)->capture_.reset(); }

  napi_env env_ = nullptr;
  Wake wake_;
  std::unique_ptr<Capture> capture_;
  RecordWriter batch_;
  bool drained_ = false;
};

}  // namespace

Napi::Object startCapture(Napi::Env env, std::shared_ptr<Machine> machine, Options options, Napi::Function onRecords) {
  const auto handle = CaptureHandle::start(env, std::move(machine), std::move(options), onRecords);
  Napi::Object methods = Napi::Object::New(env);
  const auto define = [&](const char* name, auto method) { methods.Set(name, Napi::Function::New(env, method, name)); };
  using Call = const Napi::CallbackInfo&;
  define("stop", [handle](Call) { handle->stop(); });
  const auto number = [](Call info, double value) -> Napi::Value { return Napi::Number::New(info.Env(), value); };
  define("nowMs", [=](Call info) { return number(info, handle->open().nowMs()); });
  define("sampleNow", [=](Call info) { return number(info, handle->open().sampleNow()); });
  define("addRoot", [=](Call info) {
    try {
      return number(info, handle->open().addRoot(info[0].As<Napi::Number>(), toDescriptors(info[1])));
    } catch (const Failure& failure) {
      throw Napi::Error::New(info.Env(), failure.what());
    }
  });
  define("awaitStart", [handle](Call info) { handle->open().awaitStart(info[0].As<Napi::Number>()); });
  define("close", [handle](Call) { handle->close(); });
  define("keepAlive", [handle](Call info) { handle->keepAlive(info[0].ToBoolean()); });
  define("drain", [handle](Call info) { handle->drain(info[0].As<Napi::Function>()); });
  return methods;
}

}  // namespace procscope
