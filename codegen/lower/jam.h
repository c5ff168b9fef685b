// Unroll-and-jam for the loops within a scalar function.
#pragma once

#include "codegen/schedule/arithmetic.h"

namespace mdh::codegen {

/// Each trip of a loop within the scalar function waits for the one before, so one vector leaves most units idle. This
/// moves the loop over the registers inside those loops, which then run until the lanes of all registers are done.
/// Needs a vectorised body, and registers that hold further lanes of the same axis and share no accumulator.
/// Gives the loop as it is where there is nothing to gain.
Block jam(const ir::For& registers);

/// Whether the block has such a loop.
bool waitsInLoop(const Block& block);

} // namespace mdh::codegen
