// The environment variables. docs/runtime.md describes them.
#pragma once

#include "mdh/abi.h"

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace mdh::runtime {

enum class DeviceKind : uint8_t { Auto, Sequential, Cpu, OpenCl, Cuda };

struct DeviceName {
  DeviceKind kind = DeviceKind::Auto;
  unsigned index = 0;
};

inline constexpr unsigned mostThreads = 4096;

struct Settings {
  DeviceName device;
  unsigned threads = 0; ///< Zero: as many as the process may use.
  int highestIsa = MDH_ISA_COUNT - 1;
  int vectorBytes = 0;   ///< Zero: the device's own.
  int64_t tileBytes = 0; ///< Zero: as the caches suggest.
  bool asGpu = false;
  bool verify = false;
  int64_t deviceMemory = std::numeric_limits<int64_t>::max();
  std::string traceFile;        ///< Absolute, or empty for no trace.
  std::string captureDirectory; ///< Absolute, or empty. Only mdh-tune sets it.
  std::string cacheDirectory;   ///< Absolute, or empty for no cache.
  int64_t cacheBytes = int64_t{256} << 20;
  std::vector<std::string> cudaToolkits; ///< Where NVRTC is looked for if the loader does not find it.
};

/// Returns a variable's value, or null.
using Environment = std::function<const char*(const char* name)>;

/// Throws an Error that names the variable and the values that it takes. An empty variable counts as unset.
Settings readSettings(const Environment& environment);
Settings readProcessSettings();

} // namespace mdh::runtime
