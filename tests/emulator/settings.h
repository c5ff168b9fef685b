// The emulator's options. The launcher hands each to the library in a variable, which may also be set directly.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mdh::emulator {

struct Settings {
  std::uint64_t devices = 1, memory = std::uint64_t{8} << 30, multiprocessors = 8, capability = 90;
  std::uint64_t maxPitch = 0x7fffffff, maxGrid = 0x7fffffff, functionThreads = 1024;
  std::uint64_t loseDeviceAt = 0;
  std::string failingFunction;
  std::uint64_t failureCode = 0, failingCall = 0; ///< Call 0 stands for every call.
  bool failureLasts = false;
  std::string log;
};

struct Option {
  std::string_view name, value, meaning;
  std::uint64_t Settings::* number = nullptr;

  std::string variable() const; ///< "max-pitch" travels in CUDA_EMULATOR_MAX_PITCH.
};

std::span<const Option> options();

/// Returns what is wrong with the variables, if anything is.
std::optional<std::string> readSettings(Settings& settings);

} // namespace mdh::emulator
