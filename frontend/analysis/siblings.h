// Loop distribution below the chain. In `for i { for j: A; for k for j: B }` each inner loop gets a copy of the loop
// over `i`, and so becomes a nest of its own whose loops can be dimensions. That is legal since the loops of the chain
// carry nothing but reductions, whose running values nobody reads.
#pragma once

#include "frontend/analysis/homs.h"

namespace mdh::analysis {

/// The homs of the distributed loops where that uncovers a contraction, or where `asOneNest` meets an obstacle.
/// Otherwise what `asOneNest` gives.
Distribution distributeSiblings(const Program& program, const Updates& updates, const Legality& legality,
                                ArgumentBuffers& buffers, Setup& setup, IndexForms& forms,
                                ArgumentBuffers::Execution& execution,
                                const std::function<Distribution(Scatters)>& asOneNest);

} // namespace mdh::analysis
