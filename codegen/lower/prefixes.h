// Prefixes over the items or lanes along one axis.
#pragma once

#include "codegen/lower/accumulators.h"

namespace mdh::codegen {

/// Each item or lane comes with the total of its own run of terms in `parts`, and the runs follow each other.
/// Afterwards all have the total of all runs there. `before`, if given, gets the total of the earlier runs, and with
/// `includesOwn` that of these and its own.
Block exchangePrefixes(Tiling& tiling, std::size_t axis, const Accumulators& parts, const Accumulators* before,
                       bool includesOwn = false);

} // namespace mdh::codegen
