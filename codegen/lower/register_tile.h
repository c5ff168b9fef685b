// The innermost part of a kernel: the steps of the reduced axes around one unrolled register tile.
#pragma once

#include "codegen/lower/accumulators.h"
#include "codegen/lower/bins.h"
#include "codegen/lower/panel.h"

namespace mdh::codegen {

/// Applies the scalar function to all points of the current step of each concatenated axis and the current range of
/// each reduced one.
Block accumulate(Tiling& tiling, const Ranges& ranges, const std::vector<Panel>& panels,
                 const Accumulators& accumulators, const Bins& bins);

} // namespace mdh::codegen
