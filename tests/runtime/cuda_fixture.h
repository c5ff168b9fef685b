// For the tests that run under `mdh-cuda-emulator --devices 2`.
#pragma once

#include "runtime/cuda/cuda_device.h"
#include "tests/runtime/fixture.h"

#include <dlfcn.h>
#include <filesystem>

namespace mdh::runtime {

inline const cu::Driver& realDriver() {
  const cu::Driver* driver = cu::loadDriver();
  if (driver == nullptr)
    throw Error("these tests need mdh-cuda-emulator");
  return *driver;
}

/// Counts the calls of one of the driver's functions, and makes one of them fail.
template <auto Function> struct Spy {
  explicit Spy(cu::Driver& driver, int failingCall = 0, cu::Status failure = cu::success) {
    count = 0;
    failing = failingCall;
    status = failure;
    driver.*Function = [](auto... arguments) {
      return ++count == failing ? status : (realDriver().*Function)(arguments...);
    };
  }
  int& calls = count;
  static inline int count = 0, failing = 0;
  static inline cu::Status status = cu::success;
};

template <cu::Enumerator Attribute, int Value> cu::Status withAttribute(int* value, cu::Enumerator which, int device) {
  const cu::Status status = realDriver().deviceGetAttribute(value, which, device);
  *value = which == Attribute ? Value : *value;
  return status;
}

/// Calls one of the driver's functions that the runtime does not use.
template <class... Arguments> cu::Status callDriver(const char* name, Arguments... arguments) {
  return reinterpret_cast<cu::Status (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(arguments...);
}

/// `driver` starts as the emulator's, and a test may replace its functions.
class Cuda : public TestWithFolder {
protected:
  /// Saves compiling the same kernels for each test.
  void shareCache() {
    static const std::string shared = folder + "-cache";
    [[maybe_unused]] static const int once = std::atexit([] { std::filesystem::remove_all(shared); });
    settings.cacheDirectory = shared;
  }
  Device& reopen() {
    device = makeCudaDevice(settings, loaders);
    return *device;
  }
  /// Returns "ran", the reason for a fallback, or an error's message.
  std::string run(TestNest& nest) {
    if (!device)
      reopen();
    report = {};
    report.timed = true;
    try {
      const char* reason = device->run(*nest.preparedCall(), report);
      return reason != nullptr ? reason : "ran";
    } catch (const LostResults& error) {
      return std::string("lost results: ") + error.what();
    } catch (const Error& error) {
      return std::string("error: ") + error.what();
    }
  }
  void expectRelayToRun() {
    out = 0;
    EXPECT_EQ(run(relay), "ran");
    EXPECT_EQ(out, 42);
  }
  void changeNvrtc(const std::function<void(cu::Nvrtc&)>& change) {
    loaders.nvrtc = [change](const std::string& file) {
      std::optional<cu::Nvrtc> nvrtc = cu::loadNvrtc(file);
      if (nvrtc)
        change(*nvrtc);
      return nvrtc;
    };
    reopen();
  }

  int out = 0;
  RelayNest relay{&out};
  Settings settings = settingsFor(DeviceKind::Cuda);
  cu::Driver driver = realDriver();
  CudaLoaders loaders{.driver = [this] { return &driver; }};
  Report report;
  std::unique_ptr<Device> device;
};

} // namespace mdh::runtime
