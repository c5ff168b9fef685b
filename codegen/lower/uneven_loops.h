// Loops whose trips differ between lanes.
#pragma once

#include "codegen/lower/variance.h"
#include "codegen/schedule/arithmetic.h"

namespace mdh::codegen {

/// Lets every `For` count trips that are the same in all lanes. A lane with fewer trips leaves by an `Exit`.
Block evenOutLoops(const Block& block, const Variance& variance);

/// Whether some loop would mostly work lane by lane, and is better off with one point at a time.
bool hasLoopThatLoses(const Block& block, const Variance& variance);

} // namespace mdh::codegen
