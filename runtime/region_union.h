#pragma once

#include "runtime/region.h"

#include <vector>

namespace mdh::runtime {

/// Returns simplified regions that hold exactly the same bytes. Regions with the same pitches come out as a few
/// disjoint ones; others may still overlap.
std::vector<Region> unite(const std::vector<Region>& regions);

} // namespace mdh::runtime
