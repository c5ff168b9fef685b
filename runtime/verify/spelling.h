#pragma once

#include "runtime/call.h"

#include <optional>
#include <string>

namespace mdh::runtime {

struct Spelling {
  std::string text;
  std::optional<unsigned> halfType = {}; ///< `MDH_F16` or `MDH_BF16`, if the element is one.
};

/// The element at `offset` bytes from a buffer's address as C names it, such as `grid[3][4].mass`.
/// `firstColumn` is for rows behind pointers: the lowest byte of a row that the call touches.
Spelling spellElement(const Call& call, unsigned buffer, int64_t offset, int64_t firstColumn);

} // namespace mdh::runtime
