#pragma once

#include "runtime/byte_set.h"

#include <vector>

namespace mdh::runtime {

/// Returns simplified sets that hold exactly the same bytes. Sets with the same pitches come out as a few
/// disjoint ones; others may still overlap.
std::vector<ByteSet> unite(const std::vector<ByteSet>& sets);

} // namespace mdh::runtime
