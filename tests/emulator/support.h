// Status codes, reports, and what every entry point does first.
#pragma once

#include "tests/emulator/settings.h"

#include <mutex>
#include <type_traits>

#define MDH_ENTRY_POINT extern "C" __attribute__((visibility("default")))

namespace mdh::emulator {

/// The values of `CUresult`.
enum class Status : int { // NOLINT(performance-enum-size): it is returned to C.
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  NoBinaryForGpu = 209,
  InvalidHandle = 400,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  LaunchOutOfResources = 701,
  ContextIsDestroyed = 709,
  LaunchFailed = 719,
  Unknown = 999,
};

constexpr int faultStatus = 70;
constexpr std::size_t mostSharedBytes = 48 << 10; ///< For a kernel that has not asked for more.
constexpr std::size_t mostSharedBytesOfAnyDevice = 227 << 10;
constexpr unsigned mostThreads = 1024, warpSize = 32;

template <class... Parts> std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&](const auto& part) {
    if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(part)>>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

const Settings& settings();
/// How much shared memory a kernel may ask this device for.
std::size_t mostSharedBytesOnRequest();

/// For a call that the real driver would refuse too. It prints the reason, which the driver would not.
Status refuse(Status status, const std::string& reason);
/// For a fault that must fail the test, even where the program could carry on without the device.
[[noreturn]] void die(const std::string& reason);

/// Logs a call, and returns the code that `--fail` prescribes for it, or zero.
int noteCall(std::string_view function, const std::string& detail);
/// Calls take turns.
std::mutex& callMutex();

/// A private folder that disappears with its files.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name) const { return concat(folder_, "/", name); }
  std::string write(std::string_view name, std::string_view bytes) const; ///< Returns the path.
  std::string read(std::string_view name) const;                          ///< A missing file is empty.

private:
  std::string folder_;
};

} // namespace mdh::emulator
