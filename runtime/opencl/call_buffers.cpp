#include "runtime/opencl/call_buffers.h"

namespace mdh::runtime {

CallBuffers::CallBuffers(OpenClQueue& queue, const OpenClDescription& device, MemoryMode mode, IdleOpenClMemory& idle,
                         const Call& call, Layout layout)
    : queue_(queue), device_(device), mode_(mode), idle_(idle), call_(call), layout_(std::move(layout)),
      bindings_(call.buffers().size()) {
  if (mode == MemoryMode::Shared)
    for (Allocation& allocation : layout_.allocations)
      allocation.origin = allocation.span.begin;
  makeRoom();
  for (const Allocation& allocation : layout_.allocations) {
    cl::Memory memory = nullptr;
    if (mode == MemoryMode::Shared) {
      memory = wrapped_.emplace_back(queue.wrapHostMemory(allocation.span, allocation.written)).get();
    } else {
      memory = allocate(allocation.span.end - allocation.origin);
      transfers_.push_back(planTransfers(call, allocation));
    }
    for (const unsigned buffer : allocation.buffers) {
      const int64_t address = reinterpret_cast<intptr_t>(call.pointerOf(call.buffers()[buffer]));
      bindings_[buffer] = {.memory = memory, .offset = address - allocation.origin};
    }
  }
  for (unsigned i = 0; i < call.buffers().size(); ++i)
    if (const mdh_buffer& buffer = call.buffers()[i]; buffer.is_scratch != 0 && call.scratchBytesOf(buffer) > 0)
      bindings_[i].memory = allocate(call.scratchBytesOf(buffer));
}

/// Many drivers allocate lazily, and would report a lack of memory late and obscurely.
void CallBuffers::makeRoom() {
  int64_t total = 0;
  const auto need = [&](const char* name, int64_t bytes, bool onDevice) {
    if (bytes > device_.largestAllocation)
      throw Error(std::string("'") + name + "' spans " + std::to_string(bytes) +
                  " bytes, but the device's largest allocation is " + std::to_string(device_.largestAllocation));
    total += onDevice ? bytes : 0;
  };
  for (const Allocation& allocation : layout_.allocations)
    need(call_.buffers()[allocation.buffers.front()].name, allocation.span.end - allocation.origin,
         mode_ != MemoryMode::Shared);
  for (const mdh_buffer& buffer : call_.buffers())
    if (buffer.is_scratch != 0)
      need(buffer.name, call_.scratchBytesOf(buffer), true);
  idle_.makeRoom(total, device_.memoryBytes);
}

cl::Memory CallBuffers::allocate(int64_t bytes) {
  std::optional<IdleOpenClMemory::Block> kept = idle_.take(bytes);
  allocated_.push_back(kept ? std::move(*kept) : IdleOpenClMemory::Block{queue_.allocate(bytes), bytes});
  cl::Memory memory = allocated_.back().handle.get();
  if (mode_ == MemoryMode::Poisoned)
    queue_.fill(memory, bytes, poisonByte);
  return memory;
}

int64_t CallBuffers::copyToDevice() {
  int64_t total = 0;
  for (size_t i = 0; i < transfers_.size(); ++i)
    for (const ByteSet& set : transfers_[i].toDevice)
      forEachCopy(set, [&](const PitchedCopy& copy) {
        queue_.copyToDevice(allocated_[i].handle.get(), layout_.allocations[i].origin, copy);
        total += copy.bytes();
      });
  return total;
}

int64_t CallBuffers::copyFromDevice() {
  int64_t total = 0;
  for (size_t i = 0; i < transfers_.size(); ++i)
    for (const ByteSet& set : transfers_[i].fromDevice)
      forEachCopy(set, [&](const PitchedCopy& copy) {
        queue_.copyFromDevice(allocated_[i].handle.get(), layout_.allocations[i].origin, copy);
        total += copy.bytes();
      });
  return total;
}

void CallBuffers::recycle() {
  if (mode_ != MemoryMode::Poisoned)
    idle_.keep(std::move(allocated_));
}

} // namespace mdh::runtime
