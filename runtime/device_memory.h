// The pool of a device's memory: allocating and freeing there take far longer than on the host.
#pragma once

#include "runtime/timeline.h"

namespace mdh::runtime {

/// One allocation. It remembers the commands that use it, even while it is idle.
class DeviceBlock {
public:
  DeviceBlock(DeviceMemory memory, int64_t bytes, bool isOrderedWhole)
      : memory_(std::move(memory)), bytes_(bytes), isOrderedWhole_(isOrderedWhole) {}

  [[nodiscard]] DeviceAddress at(int64_t offset) const { return {.memory = memory_.get(), .offset = offset}; }
  [[nodiscard]] int64_t bytes() const { return bytes_; }
  [[nodiscard]] Span whole() const { return {.begin = 0, .end = bytes_}; }

  void findHazards(Span offsets, bool writes, Frontier& predecessors) const {
    uses_.findHazards(offsets, writes, predecessors);
  }
  void note(Span offsets, bool writes, Ticket ticket, const Timeline& timeline) {
    uses_.note(isOrderedWhole_ ? whole() : offsets, writes, ticket, timeline);
  }

private:
  DeviceMemory memory_;
  int64_t bytes_;
  bool isOrderedWhole_;
  PendingUses uses_;
};

/// Holds blocks that it can give up, such as a region's copies of arrays.
class Tenant : Pinned {
public:
  /// When the block that `evictOldest` would give up was last used. The highest number if there is none.
  [[nodiscard]] virtual uint64_t oldestUse() const = 0;
  virtual void evictOldest() = 0;

protected:
  ~Tenant() = default;
};

class MemoryPool : Pinned {
public:
  /// If it `poisons`, each block is fresh, no larger than needed, and full of NaNs.
  MemoryPool(Engine& engine, Timeline& timeline, bool poisons)
      : engine_(engine), timeline_(timeline), poisons_(poisons) {}

  /// For a call whose `Demand` fits. Starts a new round, and returns its number, which counts as the time of a use:
  /// what this round uses is not evicted.
  uint64_t admit(const Call& call, std::span<const Allocation> copied);
  /// Calls `place` until it gives true, and evicts all before the second and last time. Throws an Error then.
  void placeOrClear(const std::function<bool()>& place);

  /// For first use in a lane. Evicts what is in the way, and gives nothing if that is not enough.
  std::optional<DeviceBlock> take(int64_t bytes, Lane lane);
  /// Adds a block for each scratch buffer in use, and sets its address. Returns false if there is no room.
  bool takeScratch(const Call& call, Lane lane, std::vector<DeviceBlock>& blocks, std::span<DeviceAddress> buffers);
  /// Commands that it has noted may still be using the block.
  void giveBack(DeviceBlock block);
  void giveBack(std::vector<DeviceBlock>& blocks);

  void addTenant(Tenant& tenant) { tenants_.push_back(&tenant); }
  void removeTenant(Tenant& tenant) { std::erase(tenants_, &tenant); }

private:
  std::optional<DeviceBlock> takeIdle(int64_t bytes, Lane lane, bool mayWait);
  std::optional<DeviceBlock> allocate(int64_t bytes, Lane lane);
  void freeOldestIdle();
  bool evictOldest(uint64_t before);

  Engine& engine_;
  Timeline& timeline_;
  bool poisons_;
  std::deque<DeviceBlock> idle_; ///< The oldest first.
  int64_t allocatedBytes_ = 0, idleBytes_ = 0, admittedBytes_ = 0;
  uint64_t round_ = 0;
  std::vector<Tenant*> tenants_;
};

/// An open device, which all threads share.
struct Workplace : Pinned {
  Workplace(std::unique_ptr<Engine> commands, bool poisons)
      : engine(std::move(commands)), timeline(*engine), pool(*engine, timeline, poisons) {}

  std::unique_ptr<Engine> engine;
  Timeline timeline;
  MemoryPool pool;
};

} // namespace mdh::runtime
