// The device memory that stands for a region's arrays. Which of its bytes are current is not known here.
#pragma once

#include "runtime/device_memory.h"
#include "runtime/regions/foresight.h"

#include <map>

namespace mdh::runtime {

/// A range of the host's addresses, with the host's layout.
struct Mirror {
  Span span;      ///< What steps have reached so far. The block may have room on both sides.
  int64_t origin; ///< The host address that the block's first byte stands for.
  DeviceBlock block;
  int64_t spare = 0; ///< The room that it was given to grow.
  uint64_t lastUse = 0;
  uint64_t epoch = 0;          ///< For the owner. Zero in a mirror that is new or has moved.
  Foresight reads{}, writes{}; ///< For the owner too.

  [[nodiscard]] DeviceAddress zero() const { return block.at(-origin); }
  [[nodiscard]] Span offsetsOf(Span bytes) const { return {.begin = bytes.begin - origin, .end = bytes.end - origin}; }
  [[nodiscard]] bool hasRoomFor(const Allocation& allocation) const;
};

/// Mirrors whose spans are disjoint.
class Mirrors : Pinned {
public:
  explicit Mirrors(Workplace& place) : place_(place) {}

  [[nodiscard]] bool empty() const { return mirrors_.empty(); }
  /// The lowest that meets the span, or null.
  Mirror* firstIn(Span span);
  /// The least recently used, or null.
  [[nodiscard]] const Mirror* oldest() const;
  std::vector<Mirror*> byLastUse();

  /// Makes one mirror hold the allocation; those in its way move there. With `isTight` it takes no more than it must.
  /// Returns false if there is no room.
  bool cover(const Allocation& allocation, uint64_t round, bool isTight);
  void drop(const Mirror& mirror);

private:
  Span withNeighbour(Span span);
  void move(Mirror& from, Mirror& to);

  Workplace& place_;
  std::map<int64_t, Mirror> mirrors_; ///< By the end of the span.
};

} // namespace mdh::runtime
