// A copy from pageable memory may hold up the host until its stream has come that far. One from pinned memory never
// does, so a region's uploads go through a ring of pinned chunks. Packing there also turns thin columns into rows.
#pragma once

#include "runtime/cuda/api.h"

#include <array>
#include <cstdint>

namespace mdh::runtime {

/// Serves one stream, in the current context.
class CudaStaging {
public:
  static constexpr int64_t chunkBytes = int64_t{4} << 20;

  explicit CudaStaging(const cu::Driver& driver) : driver_(driver) {}

  /// Pins the memory, the first time. Returns false if the system refuses that.
  bool isAvailable();
  /// Room for at most a chunk. The copy from there must be started before the next call.
  std::byte* reserve(int64_t bytes, cu::Stream stream);

private:
  const cu::Driver& driver_;
  std::array<cu::Event, 4> drained_{}; ///< For each chunk: behind the last copy from it.
  void* memory_ = nullptr;
  bool hasTried_ = false;
  size_t chunk_ = 0;
  int64_t used_ = 0;
};

} // namespace mdh::runtime
