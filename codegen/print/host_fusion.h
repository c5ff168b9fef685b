#pragma once

#include "codegen/print/text.h"
#include "ir/fusion.h"

#include <span>

namespace mdh::codegen {

/// Prints an `mdh_fusion`, and returns its symbol. `fused` is the symbol of its nest's `mdh_region_nest`, and
/// `descriptors` are those of the file's nests.
std::string printFusion(const ir::Fusion& fusion, const std::string& fused, std::span<const std::string> descriptors,
                        Text& out);

} // namespace mdh::codegen
