// What the types and constants in an expression say about its values.
#pragma once

#include "ir/expr.h"

#include <cstdint>
#include <optional>

namespace mdh::analysis {

struct Interval {
  std::int64_t lowest = 0, highest = 0;
};

/// For an integer, such as a byte, `x & 15` or a clamp. None unless the interval lies within 32 bits and a sign.
std::optional<Interval> intervalOf(const ir::Expr& integer);

} // namespace mdh::analysis
