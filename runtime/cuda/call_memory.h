// The memory of one call on a CUDA device.
#pragma once

#include "runtime/cuda/context.h"
#include "runtime/device_memory.h"

namespace mdh::runtime {

using IdleCudaMemory = IdleMemory<CudaContext::Memory>;

class CudaCallMemory : Pinned {
public:
  /// Throws an Error if the call needs more memory than `mostBytes`, or than the device has free.
  CudaCallMemory(CudaContext& context, IdleCudaMemory& idle, int64_t mostBytes, const Call& call, Layout layout);

  /// What a kernel takes for a buffer. It may lie outside the allocation, and is zero if the buffer is never touched.
  [[nodiscard]] cu::Address* argument(unsigned buffer) { return &addresses_[buffer]; }

  void poison();
  /// Starts the copies, and returns their size.
  int64_t copy(Direction direction);
  /// Once the stream is empty: keeps the device's memory for later calls.
  void recycle() { idle_.keep(std::move(blocks_)); }

private:
  bool tryToAllocate(const std::vector<int64_t>& sizes);
  [[nodiscard]] cu::Address onDevice(size_t allocation, int64_t host) const;

  CudaContext& context_;
  IdleCudaMemory& idle_;
  Layout layout_;
  std::vector<Transfers> transfers_;          ///< For each allocation.
  std::vector<IdleCudaMemory::Block> blocks_; ///< For each allocation, and then for each scratch buffer in use.
  std::vector<cu::Address> addresses_;        ///< For each buffer.
};

} // namespace mdh::runtime
