// Where the kernels find a call's arrays, inside a region or outside.
#pragma once

#include "runtime/engine.h"

namespace mdh::runtime {

/// A call's arrays, sorted by whether the device needs a copy.
struct Placement {
  Placement(Engine& engine, Layout layout);

  std::vector<Allocation> copied;
  struct Borrowed : BorrowedMemory {
    Allocation allocation;
  };
  std::vector<Borrowed> borrowed;

  /// The host has no way to tell whether the kernels have ended.
  [[nodiscard]] bool isHiddenFromHost() const;
  /// For each buffer, but set only for the borrowed ones.
  [[nodiscard]] std::vector<DeviceAddress> addresses(const Call& call) const;
};

/// Sets the addresses of an allocation's buffers. `zero` stands for the host's address zero.
void bindBuffers(const Call& call, const Allocation& allocation, DeviceAddress zero, std::span<DeviceAddress> buffers);

struct Copied {
  int64_t bytes = 0;
  bool isDoneWithHost = true;
};
/// Starts the copies.
Copied copySets(Engine& engine, Lane lane, Direction direction, DeviceAddress zero, std::span<const ByteSet> sets);

/// The device memory that a call takes, once its launches have been chosen.
struct Demand {
  Demand() = default;
  Demand(const Call& call, std::span<const Allocation> copied);
  /// Asks the engine which of the arrays it must copy.
  Demand(Engine& engine, const Call& call, const Layout& layout);

  [[nodiscard]] bool fits(const Engine::Traits& device) const {
    return bytes <= device.memoryBytes && largest <= device.largestAllocation;
  }
  /// Why it does not.
  [[nodiscard]] std::string excessOver(const Engine::Traits& device) const;

  int64_t bytes = 0;
  int64_t largest = 0; ///< Of one allocation, even if that is borrowed.
  const char* nameOfLargest = "";

private:
  void add(const mdh_buffer& buffer, int64_t size, bool isOwn);
};

} // namespace mdh::runtime
