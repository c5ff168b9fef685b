// The pool of a device's memory: allocating and freeing there take far longer than on the host.
#pragma once

#include "runtime/support.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

namespace mdh::runtime {

/// Under MDH_AS_GPU fresh memory is full of this, which makes a NaN of any floating type.
inline constexpr unsigned char poisonByte = 0xff;

/// What recent calls have left. `Handle` frees its memory when it is destroyed.
template <class Handle> class IdleMemory {
public:
  struct Block {
    Handle handle;
    int64_t bytes = 0;
  };

  /// Makes sure that a call may take or allocate `needed` bytes in all. Throws an Error if they exceed the limit.
  void makeRoom(int64_t needed, int64_t limit) {
    if (needed > limit)
      throw Error("the nest needs " + std::to_string(needed) + " bytes of device memory, but the device and " +
                  "MDH_DEVICE_MEMORY allow " + std::to_string(limit));
    if (bytes() > limit - needed)
      clear();
  }

  /// The smallest block that is large enough, unless more than half of it would be wasted.
  std::optional<Block> take(int64_t wanted) {
    const auto best = std::ranges::min_element(
        blocks_, {}, [&](const Block& block) { return std::pair(block.bytes < wanted, block.bytes); });
    if (best == blocks_.end() || best->bytes < wanted || best->bytes / 2 > wanted)
      return std::nullopt;
    Block block = std::move(*best);
    blocks_.erase(best);
    return block;
  }

  /// The device must have finished with the blocks.
  void keep(std::vector<Block> blocks) {
    std::ranges::move(blocks, std::back_inserter(blocks_));
    while (blocks_.size() > mostBlocks || bytes() > mostBytes)
      blocks_.pop_front();
  }

  void clear() { blocks_.clear(); }

private:
  static constexpr size_t mostBlocks = 32;
  static constexpr int64_t mostBytes = int64_t{512} << 20;

  [[nodiscard]] int64_t bytes() const {
    int64_t total = 0;
    for (const Block& block : blocks_)
      total += block.bytes;
    return total;
  }

  std::deque<Block> blocks_; ///< The oldest first.
};

} // namespace mdh::runtime
