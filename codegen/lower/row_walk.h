// The walk along the lanes' axis in maps and stencils, where the schedule has `walksRows`.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

/// Everything from the steps of the lanes' axis inwards. The other concatenated axes stand at one step each.
Block walkRows(Tiling& tiling, const Ranges& ranges);

/// How many positions later than on the grid of steps a group's share of the lanes' axis may end. Uniform.
Expr mostInsetOf(const Form& form, const Schedule& schedule);

} // namespace mdh::codegen
