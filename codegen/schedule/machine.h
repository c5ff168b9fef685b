// Machine models. Lowering asks these, never the name of a target.
#pragma once

#include "codegen/schedule/arithmetic.h"

#include <array>
#include <string_view>

namespace mdh::codegen {

/// Every machine runs groups in parallel, each with a local memory, and walks a group's share in sequential tiles.
/// Below that a CPU has vector lanes, and a GPU has items that share the local memory.
struct Machine {
  std::string_view name;
  bool hasItems = false;
  bool hasLanes = false;
  bool hasShuffles = false; ///< The items of a warp can exchange registers.
  bool hasMatrices = false; ///< On some devices of this kind a warp can multiply small matrices: tensor cores.
};

inline constexpr Machine cpuMachine{.name = "cpu", .hasLanes = true}; ///< OpenCL on a CPU too.
inline constexpr Machine gpuMachine{.name = "gpu", .hasItems = true};
inline constexpr Machine cudaMachine{.name = "cuda", .hasItems = true, .hasShuffles = true, .hasMatrices = true};

constexpr std::int64_t warpSize = 32, mostLanes = 16;
constexpr std::int64_t lineBytes = 64;                          ///< Of a CPU's caches.
constexpr std::int64_t localAlignment = 64;                     ///< Of each array in local memory, in bytes.
constexpr std::array<std::int64_t, 3> vectorWidths{16, 32, 64}; ///< In bytes.
constexpr std::int64_t mostMatrixLocalBytes = 227 << 10;        ///< On any device so far.

/// The fields of `mdh_device_facts` that a schedule may use. Each variable has its field's name.
struct DeviceFacts {
  Var vectorBytes = indexVar("vector_bytes");
  Var workers = indexVar("workers");
  Var cacheBytes = indexVar("cache_bytes");
  Var localBytes = indexVar("local_bytes");
  Var groupItems = indexVar("group_items");
  Var matrixLocalBytes = indexVar("matrix_local_bytes");
};

inline const DeviceFacts& deviceFacts() {
  static const DeviceFacts facts;
  return facts;
}

} // namespace mdh::codegen
