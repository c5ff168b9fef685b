// Prefetches that a register tile makes for itself and for the tiles after it.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

Block prefetchOutputs(const Tiling& tiling, const Ranges& ranges);

/// For one reduced step: see `Schedule::lanesAhead`.
Block prefetchNextStep(const Tiling& tiling, Ranges ranges);

/// Prefetches the operands for the step of an axis that starts at `first`, if the schedule asks for it.
Block readAhead(const Tiling& tiling, Ranges ranges, std::size_t along, const Expr& first);

} // namespace mdh::codegen
