// The steps of an axis whose items or lanes must keep the terms in order.
#pragma once

#include "codegen/lower/accumulators.h"

namespace mdh::codegen {

/// Applies a part of the scalar function to the current step, with these accumulators.
using ApplyToStep = std::function<Block(const Ranges& ranges, const Block& function, const Accumulators& into)>;

/// Walks `range` in chunks, of which each item or lane takes a run of neighbouring positions. The accumulators of the
/// ordered reductions hold the same values in all of them, before and after.
Block orderedSteps(Tiling& tiling, const ScheduledLoop& loop, const Range& range, const Ranges& ranges,
                   const Accumulators& accumulators, const ApplyToStep& apply);

} // namespace mdh::codegen
