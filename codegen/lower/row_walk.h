// The walk along the lanes' axis in maps and stencils, where the schedule has `walksRows`.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

/// Everything from the steps of the lanes' axis inwards. The other concatenated axes stand at one step each.
Block walkRows(Tiling& tiling, const Ranges& ranges);

} // namespace mdh::codegen
