#include "runtime/placement.h"

namespace mdh::runtime {

Placement::Placement(Engine& engine, Layout layout) {
  for (Allocation& allocation : layout.allocations) {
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

Demand::Demand(const Call& call, std::span<const Allocation> copied) {
  for (const Allocation& allocation : copied)
    add(call.buffers()[allocation.buffers.front()], allocation.span.end - allocation.origin, true);
  for (const mdh_buffer& buffer : call.buffers())
    if (buffer.is_scratch != 0)
      add(buffer, call.scratchBytesOf(buffer), true);
}

Demand::Demand(Engine& engine, const Call& call, const Layout& layout) : Demand(call, {}) {
  for (const Allocation& allocation : layout.allocations) {
    const bool isCopied = !engine.traits().worksInHostMemory && !engine.borrow(allocation);
    add(call.buffers()[allocation.buffers.front()],
        allocation.span.end - (isCopied ? allocation.origin : allocation.span.begin), isCopied);
  }
}

void Demand::add(const mdh_buffer& buffer, int64_t size, bool isOwn) {
  bytes += isOwn ? size : 0;
  if (size > largest) {
    largest = size;
    nameOfLargest = buffer.name;
  }
}

std::string Demand::excessOver(const Engine::Traits& device) const {
  if (largest > device.largestAllocation)
    return std::string("'") + nameOfLargest + "' spans " + std::to_string(largest) +
           " bytes, but the device's largest allocation is " + std::to_string(device.largestAllocation);
  return "the nest needs " + std::to_string(bytes) + " bytes of device memory, but the device and " +
         "MDH_DEVICE_MEMORY allow " + std::to_string(device.memoryBytes);
}

} // namespace mdh::runtime
