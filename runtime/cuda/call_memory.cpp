#include "runtime/cuda/call_memory.h"

#include <numeric>

namespace mdh::runtime {

CudaCallMemory::CudaCallMemory(CudaContext& context, IdleCudaMemory& idle, int64_t mostBytes, const Call& call,
                               Layout layout)
    : context_(context), idle_(idle), layout_(std::move(layout)), addresses_(call.buffers().size()) {
  std::vector<int64_t> sizes;
  for (const Allocation& allocation : layout_.allocations) {
    sizes.push_back(allocation.span.end - allocation.origin);
    transfers_.push_back(planTransfers(call, allocation));
  }
  for (const mdh_buffer& buffer : call.buffers())
    if (buffer.is_scratch != 0 && call.scratchBytesOf(buffer) > 0)
      sizes.push_back(call.scratchBytesOf(buffer));

  const int64_t total = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  idle.makeRoom(total, mostBytes);
  if (!tryToAllocate(sizes)) {
    // The blocks taken so far go too: they may be larger than needed.
    blocks_.clear();
    idle.clear();
    if (!tryToAllocate(sizes))
      throw Error("the device is out of memory: the nest needs " + std::to_string(total) + " bytes there");
  }

  size_t nextScratch = layout_.allocations.size();
  for (unsigned i = 0; i < call.buffers().size(); ++i) {
    const mdh_buffer& buffer = call.buffers()[i];
    if (const std::optional<size_t> allocation = layout_.allocationOf[i])
      addresses_[i] = onDevice(*allocation, reinterpret_cast<intptr_t>(call.pointerOf(buffer)));
    else if (buffer.is_scratch != 0 && call.scratchBytesOf(buffer) > 0)
      addresses_[i] = CudaContext::addressOf(blocks_[nextScratch++].handle);
  }
}

bool CudaCallMemory::tryToAllocate(const std::vector<int64_t>& sizes) {
  for (const int64_t bytes : sizes) {
    std::optional<IdleCudaMemory::Block> kept = idle_.take(bytes);
    blocks_.push_back(kept ? std::move(*kept) : IdleCudaMemory::Block{context_.tryToAllocate(bytes), bytes});
    if (!blocks_.back().handle)
      return false;
  }
  return true;
}

cu::Address CudaCallMemory::onDevice(size_t allocation, int64_t host) const {
  return CudaContext::addressOf(blocks_[allocation].handle) +
         static_cast<cu::Address>(host - layout_.allocations[allocation].origin);
}

void CudaCallMemory::poison() {
  for (const IdleCudaMemory::Block& block : blocks_)
    context_.fill(CudaContext::addressOf(block.handle), block.bytes, poisonByte);
}

int64_t CudaCallMemory::copy(Direction direction) {
  int64_t total = 0;
  for (size_t i = 0; i < transfers_.size(); ++i)
    for (const ByteSet& set : direction == Direction::ToDevice ? transfers_[i].toDevice : transfers_[i].fromDevice)
      forEachCopy(set, [&](const PitchedCopy& shape) {
        context_.copy(direction, onDevice(i, shape.address), shape);
        total += shape.bytes();
      });
  return total;
}

} // namespace mdh::runtime
