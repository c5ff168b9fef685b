#include "runtime/cuda/api.h"

#include "runtime/support.h"

#include <dlfcn.h>

namespace mdh::runtime::cu {
namespace {

/// Remembers the first symbol that a library lacks.
struct Binder {
  void* library;
  const char* missing = nullptr;

  template <class Signature> void bind(Signature*& function, const char* symbol) {
    function = reinterpret_cast<Signature*>(dlsym(library, symbol));
    if (function == nullptr && missing == nullptr)
      missing = symbol;
  }
};

/// NVRTC asks the loader for this library by its bare name, which fails outside the loader's path unless it is loaded.
void loadBuiltinsBeside(const Nvrtc& nvrtc, const std::string& file) {
  const size_t slash = file.rfind('/');
  int major = 0;
  int minor = 0;
  if (slash == std::string::npos || nvrtc.version(&major, &minor) != nvrtcSuccess)
    return;
  const std::string name = "/libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
  dlopen((file.substr(0, slash) + name).c_str(), RTLD_NOW | RTLD_LOCAL); // If it is missing, the build's log says so.
}

const char* adviceFor(Status status) {
  if (status == outOfMemory)
    return "; the device is out of memory";
  if (status == notInitialized)
    return "; a process cannot use CUDA if it was forked from one that had";
  if (status == unsupportedPtxVersion)
    return "; update the NVIDIA driver, which is older than NVRTC";
  if (status == eccUncorrectable || status == illegalAddress || status == launchTimeout ||
      (status >= hardwareStackError && status <= launchFailed))
    return "; the device is lost to this process";
  return "";
}

} // namespace

void Driver::check(Status status, std::string_view action) const {
  if (status == success)
    return;
  std::string message = "cannot " + std::string(action) + ": ";
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (getErrorName(status, &name) == success && getErrorString(status, &meaning) == success)
    message.append(meaning).append(" (").append(name).append(")");
  else
    message += "the driver gave error code " + std::to_string(status);
  if (status == deinitialized)
    throw DriverGone(message);
  throw Error(message + adviceFor(status));
}

void Nvrtc::check(Status status, std::string_view action) const {
  if (status != nvrtcSuccess)
    throw Error("cannot " + std::string(action) + ": " + getErrorString(status));
}

const Driver* loadDriver() {
  Binder binder{.library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)};
  if (binder.library == nullptr)
    return nullptr;
  static std::atomic<Driver*> loaded{nullptr};
  return &makeOnce(loaded, [&] {
    auto driver = std::make_unique<Driver>();
#define MDH_CU_FUNCTION(name, symbol, ...) binder.bind(driver->name, #symbol);
#include "runtime/cuda/api.def"
    if (binder.missing != nullptr)
      throw Error(std::string("libcuda.so.1 lacks ") + binder.missing + "; install a driver for CUDA 12 or later");
    return driver;
  });
}

std::optional<Nvrtc> loadNvrtc(const std::string& file) {
  Binder binder{.library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)};
  if (binder.library == nullptr)
    return std::nullopt;
  Nvrtc nvrtc;
#define MDH_NVRTC_FUNCTION(name, symbol, ...) binder.bind(nvrtc.name, #symbol);
#include "runtime/cuda/api.def"
  if (binder.missing != nullptr)
    return std::nullopt;
  loadBuiltinsBeside(nvrtc, file);
  return nvrtc;
}

} // namespace mdh::runtime::cu
