// A running value exists only within the hom of its scan, and only one hom can keep the order of a result's terms.
// These passes bring all that concerns a scan into one hom, and hand values from there to the others.
#pragma once

#include "frontend/analysis/leaves.h"

namespace mdh::analysis {

/// A block around the loop of its level.
struct Parts {
  Block before;
  For loop;
  Block after;
};

VarSet runningValuesOf(const Results& results);

/// For each scan of an enclosing loop, moves what names it into one of the parts, where that is legal. The loop may
/// gain a result of its own, with this level.
void gatherScans(Parts& parts, std::size_t level, Results& results, const ArgumentBuffers& buffers,
                 BufferSet& displaced);

/// Blocks that run one after the other. In each, only results of a scan's own kind read its running value.
std::vector<Block> cutBetweenScans(const Block& block, const Domain& domain, const Results& results,
                                   const ArgumentBuffers& buffers, BufferSet& displaced);

/// Throws an `Obstacle` where that has not worked out, or a scan depends on itself.
void checkScans(const std::vector<Hom>& homs, const Results& results);

} // namespace mdh::analysis
