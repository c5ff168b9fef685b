// The memory of one call on an OpenCL device.
#pragma once

#include "runtime/device_memory.h"
#include "runtime/opencl/queue.h"

namespace mdh::runtime {

using IdleOpenClMemory = IdleMemory<cl::Owned<cl::Memory>>;

enum class MemoryMode : uint8_t {
  Shared,  ///< Kernels work on the host's arrays.
  Copied,  ///< The device has its own memory.
  Poisoned ///< Likewise, but each allocation is fresh, no larger than needed, and full of NaNs.
};

class CallBuffers : Pinned {
public:
  /// Throws an Error if the call needs more memory than the device has.
  CallBuffers(OpenClQueue& queue, const OpenClDescription& device, MemoryMode mode, IdleOpenClMemory& idle,
              const Call& call, Layout layout);

  /// A kernel's two arguments for a buffer.
  struct Binding {
    cl::Memory memory = nullptr;
    int64_t offset = 0;
  };
  [[nodiscard]] const Binding& binding(unsigned buffer) const { return bindings_[buffer]; }

  /// These start the copies, and return their size.
  int64_t copyToDevice();
  int64_t copyFromDevice();
  /// Once the queue is empty: keeps the device's memory for later calls.
  void recycle();

private:
  void makeRoom();
  cl::Memory allocate(int64_t bytes);

  OpenClQueue& queue_;
  const OpenClDescription& device_;
  MemoryMode mode_;
  IdleOpenClMemory& idle_;
  const Call& call_;
  Layout layout_;
  std::vector<Transfers> transfers_; ///< For each allocation, unless memory is shared.
  std::vector<Binding> bindings_;
  std::vector<IdleOpenClMemory::Block> allocated_;
  std::vector<cl::Owned<cl::Memory>> wrapped_;
};

} // namespace mdh::runtime
