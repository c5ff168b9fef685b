#include "runtime/device_memory.h"

#include "runtime/placement.h"

namespace mdh::runtime {
namespace {

/// It makes a NaN of any floating type.
constexpr unsigned char poisonByte = 0xff;

constexpr size_t mostIdleBlocks = 32;
constexpr int64_t mostIdleBytes = int64_t{512} << 20;
/// Blocks for a few numbers, such as a reduction's result, all serve for one another.
constexpr int64_t wasteThatNeverCounts = 256;

} // namespace

uint64_t MemoryPool::admit(const Call& call, std::span<const Allocation> copied) {
  admittedBytes_ = Demand(call, copied).bytes;
  return ++round_;
}

void MemoryPool::placeOrClear(const std::function<bool()>& place) {
  if (place())
    return;
  // The blocks that this round has taken go too: they may be larger than needed.
  while (evictOldest(round_ + 1)) {
  }
  while (!idle_.empty())
    freeOldestIdle();
  if (!place())
    throw Error("the device is out of memory: the nest needs " + std::to_string(admittedBytes_) + " bytes there");
}

std::optional<DeviceBlock> MemoryPool::take(int64_t bytes, Lane lane) {
  // Independent nests would wait for one another if they shared scratch memory, so each lane gets its own.
  if (std::optional<DeviceBlock> block = takeIdle(bytes, lane, lane >= kernelLanes))
    return block;
  while (true) {
    if (std::optional<DeviceBlock> block = allocate(bytes, lane))
      return block;
    if (std::optional<DeviceBlock> block = takeIdle(bytes, lane, true))
      return block;
    if (!idle_.empty())
      freeOldestIdle();
    else if (!evictOldest(round_))
      return std::nullopt;
  }
}

bool MemoryPool::takeScratch(const Call& call, Lane lane, std::vector<DeviceBlock>& blocks,
                             std::span<DeviceAddress> buffers) {
  for (unsigned i = 0; i < call.buffers().size(); ++i) {
    const mdh_buffer& buffer = call.buffers()[i];
    if (buffer.is_scratch == 0 || call.scratchBytesOf(buffer) <= 0)
      continue;
    std::optional<DeviceBlock> block = take(call.scratchBytesOf(buffer), lane);
    if (!block)
      return false;
    buffers[i] = blocks.emplace_back(std::move(*block)).at(0);
  }
  return true;
}

/// The smallest block that is large enough, unless more than half of it would be wasted; by choice one that the lane
/// need not wait for.
std::optional<DeviceBlock> MemoryPool::takeIdle(int64_t bytes, Lane lane, bool mayWait) {
  auto best = idle_.end();
  std::pair<bool, int64_t> bestCost;
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    if (block->bytes() < bytes || block->bytes() > std::max(2 * bytes, wasteThatNeverCounts))
      continue;
    Frontier users;
    block->findHazards(block->whole(), true, users);
    bool waits = false;
    for (Lane other = 0; other < laneCount; ++other)
      waits = waits || (other != lane && !timeline_.isDone({.lane = other, .number = users.numbers[other]}));
    if (const std::pair cost(waits, block->bytes()); (mayWait || !waits) && (best == idle_.end() || cost < bestCost)) {
      best = block;
      bestCost = cost;
    }
  }
  if (best == idle_.end())
    return std::nullopt;
  DeviceBlock block = std::move(*best);
  idle_.erase(best);
  idleBytes_ -= block.bytes();
  return block;
}

std::optional<DeviceBlock> MemoryPool::allocate(int64_t bytes, Lane lane) {
  const Engine::Traits& device = engine_.traits();
  const bool mayFit = bytes <= std::min(device.largestAllocation, device.memoryBytes - allocatedBytes_);
  DeviceMemory memory = mayFit ? engine_.tryToAllocate(bytes) : nullptr;
  if (!memory)
    return std::nullopt;
  DeviceBlock block(std::move(memory), bytes, device.ordersWholeAllocations);
  if (poisons_) {
    engine_.fill(lane, block.at(0).memory, bytes, poisonByte);
    block.note(block.whole(), true, timeline_.mark(lane), timeline_);
  }
  allocatedBytes_ += bytes;
  return block;
}

void MemoryPool::giveBack(DeviceBlock block) {
  idleBytes_ += block.bytes();
  idle_.push_back(std::move(block));
  while (idle_.size() > (poisons_ ? 0 : mostIdleBlocks) || idleBytes_ > mostIdleBytes)
    freeOldestIdle();
}

void MemoryPool::giveBack(std::vector<DeviceBlock>& blocks) {
  for (DeviceBlock& block : std::exchange(blocks, {}))
    giveBack(std::move(block));
}

void MemoryPool::freeOldestIdle() {
  const DeviceBlock block = std::move(idle_.front());
  idle_.pop_front();
  idleBytes_ -= block.bytes();
  allocatedBytes_ -= block.bytes();
  Frontier users;
  block.findHazards(block.whole(), true, users);
  timeline_.await(users);
}

bool MemoryPool::evictOldest(uint64_t before) {
  const auto oldest = std::ranges::min_element(tenants_, {}, &Tenant::oldestUse);
  if (oldest == tenants_.end() || (*oldest)->oldestUse() >= before)
    return false;
  (*oldest)->evictOldest();
  return true;
}

} // namespace mdh::runtime
