// Where the kernels find a call's arrays, inside a region or outside.
#pragma once

#include "runtime/engine.h"

namespace mdh::runtime {

/// A call's arrays, sorted by whether the device needs a copy.
struct Placement {
  Placement(Engine& engine, const Call& call, Layout layout);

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

/// Throws an Error if no allocation of the device can be so large.
void checkAllocationSize(const Engine::Traits& device, const mdh_buffer& buffer, int64_t bytes);

} // namespace mdh::runtime
