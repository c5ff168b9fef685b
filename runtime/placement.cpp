#include "runtime/placement.h"

namespace mdh::runtime {

Placement::Placement(Engine& engine, const Call& call, Layout layout) {
  for (Allocation& allocation : layout.allocations) {
    if (engine.traits().worksInHostMemory)
      checkAllocationSize(engine.traits(), call.buffers()[allocation.buffers.front()], allocation.span.size());
    if (std::optional<BorrowedMemory> memory = engine.borrow(allocation))
      borrowed.push_back({std::move(*memory), std::move(allocation)});
    else
      copied.push_back(std::move(allocation));
  }
}

bool Placement::isHiddenFromHost() const {
  return copied.empty() && !borrowed.empty() && std::ranges::none_of(borrowed, &Borrowed::isHostVisible);
}

std::vector<DeviceAddress> Placement::addresses(const Call& call) const {
  std::vector<DeviceAddress> buffers(call.buffers().size());
  for (const Borrowed& one : borrowed)
    bindBuffers(call, one.allocation, {.memory = one.memory.get(), .offset = -one.origin}, buffers);
  return buffers;
}

void bindBuffers(const Call& call, const Allocation& allocation, DeviceAddress zero, std::span<DeviceAddress> buffers) {
  for (const unsigned buffer : allocation.buffers)
    buffers[buffer] = {.memory = zero.memory,
                       .offset = zero.offset + reinterpret_cast<intptr_t>(call.pointerOf(call.buffers()[buffer]))};
}

Copied copySets(Engine& engine, Lane lane, Direction direction, DeviceAddress zero, std::span<const ByteSet> sets) {
  Copied copied;
  for (const ByteSet& set : sets)
    forEachCopy(set, [&](const PitchedCopy& shape) {
      copied.isDoneWithHost &=
          engine.copy(lane, direction, {.memory = zero.memory, .offset = zero.offset + shape.address}, shape);
      copied.bytes += shape.bytes();
    });
  return copied;
}

void checkAllocationSize(const Engine::Traits& device, const mdh_buffer& buffer, int64_t bytes) {
  if (bytes > device.largestAllocation)
    throw Error(std::string("'") + buffer.name + "' spans " + std::to_string(bytes) +
                " bytes, but the device's largest allocation is " + std::to_string(device.largestAllocation));
}

} // namespace mdh::runtime
