// The environment variables. docs/runtime.md describes them.
#pragma once

#include "mdh/abi.h"

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

namespace mdh::runtime {

enum class DeviceKind : uint8_t { Auto, Sequential, Cpu, OpenCl, Cuda, List, Mpi };

struct DeviceName {
  DeviceKind kind = DeviceKind::Auto;
  unsigned index = 0;

  bool operator==(const DeviceName& other) const = default;
};

inline constexpr unsigned mostThreads = 4096;

struct Settings {
  DeviceName device;
  std::vector<DeviceName> list; ///< For `DeviceKind::List`.
  std::vector<int64_t> weights; ///< For its devices or for the ranks. Empty: all alike.
  /// This process's number among those that an MPI launcher has started on this machine, and how many they are.
  unsigned localRank = 0, localRanks = 1;
  int64_t mpiSeconds = 0; ///< How long the ranks wait for each other at the start. Zero: the default.
  unsigned threads = 0;   ///< Zero: as many as the process may use.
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
