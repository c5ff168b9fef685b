// Cuts a legal nest into pure homs.
//
// The loops with slots carry nothing but reductions, so they may be distributed over the statements before, in and
// after each inner loop. Cheap values that cross a cut are computed again, and the others pass through temporaries.
// Where the statements around a reduction fit a hom's `init` and `finish`, there is no cut.
#pragma once

#include "frontend/analysis/bins.h"

namespace mdh::analysis {

struct Distribution {
  std::vector<Hom> homs;
  BufferSet displaced; ///< Views whose loads have moved past stores.
  std::vector<Bins> bins;
};

/// Makes dimensions of the outermost `depth` loops, or throws an `Obstacle`.
Distribution distribute(const Program& program, std::size_t depth, const Updates& updates,
                        const std::vector<Reduction>& reductions, const ArgumentBuffers& buffers, Setup& setup,
                        const IndexForms& forms);

} // namespace mdh::analysis
