// Turns the updates that the loops with slots carry into `Update` statements.
#pragma once

#include "frontend/analysis/bins.h"
#include "frontend/analysis/leaves.h"

namespace mdh::analysis {

struct MarkedProgram {
  Block body; ///< With views, and with the variables of scans where the program reads their targets.
  Results results;
  std::vector<Bins> bins;
};

MarkedProgram markUpdates(const Program& program, const Updates& updates, const std::vector<Reduction>& reductions,
                          const ArgumentBuffers& buffers);

} // namespace mdh::analysis
