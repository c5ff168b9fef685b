// The terms of one register tile, on tensor cores.
#pragma once

#include "codegen/lower/accumulators.h"

namespace mdh::codegen {

/// Adds all terms of the group's share to the sums. The ranges are those inside the steps of all concatenated axes.
Block multiplyMatrices(Tiling& tiling, const Ranges& ranges, const Accumulators& sums);

} // namespace mdh::codegen
