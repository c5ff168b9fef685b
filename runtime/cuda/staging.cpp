#include "runtime/cuda/staging.h"

#include <utility>

namespace mdh::runtime {

bool CudaStaging::isAvailable() {
  if (!std::exchange(hasTried_, true)) {
    for (cu::Event& event : drained_)
      driver_.check(driver_.eventCreate(&event, cu::eventDisableTiming), "create an event");
    if (driver_.memHostAlloc(&memory_, drained_.size() * chunkBytes, 0) != cu::success)
      memory_ = nullptr;
  }
  return memory_ != nullptr;
}

std::byte* CudaStaging::reserve(int64_t bytes, cu::Stream stream) {
  if (used_ + bytes > chunkBytes) {
    driver_.check(driver_.eventRecord(drained_[chunk_], stream), "copy to the device");
    const size_t next = (chunk_ + 1) % drained_.size();
    driver_.check(driver_.eventSynchronize(drained_[next]), "copy to the device"); // Passes one never recorded.
    chunk_ = next;
    used_ = 0;
  }
  return static_cast<std::byte*>(memory_) + (chunk_ * chunkBytes) + std::exchange(used_, used_ + bytes);
}

} // namespace mdh::runtime
