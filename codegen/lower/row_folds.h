// The register tile of a schedule that has `foldsRows`.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

/// Everything inside the concatenated steps.
Block foldRows(Tiling& tiling, Ranges ranges);

} // namespace mdh::codegen
