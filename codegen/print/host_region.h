// What the host code of a nest gains if a region calls it: an `mdh_region_nest`.
#pragma once

#include "codegen/print/host.h"

namespace mdh::codegen {

/// `fusions` are the symbols of those that start with this nest. Returns the descriptor's symbol.
std::string printRegionNest(const Program& program, const std::vector<std::string>& fusions, Text& out);

} // namespace mdh::codegen
