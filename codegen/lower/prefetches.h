// Prefetches that a register tile makes for itself and for the tiles after it.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

Block prefetchOutputs(const Tiling& tiling, const Ranges& ranges);

/// For one reduced step: see `Schedule::lanesAhead`.
Block prefetchNextStep(const Tiling& tiling, Ranges ranges);

} // namespace mdh::codegen
