// Loads that follow stores in one iteration. They matter where a part of the iteration runs ahead of its stores, as the
// terms of a scan do.
#pragma once

#include "frontend/analysis/memory.h"

namespace mdh::analysis {

/// Gives a load the value that a store before it is sure to have left there. Adds to `displaced` the views for which
/// that holds only unless they coincide with another.
Block withStoresForwarded(const Block& block, const ArgumentBuffers& buffers, BufferSet& displaced);

struct LateLoads {
  std::unordered_set<Expr> afterAnyStore;
  std::unordered_set<Expr> overwritten; ///< Those whose element one of the stores may have written.
};
LateLoads lateLoadsIn(const Block& block, const ArgumentBuffers& buffers);

} // namespace mdh::analysis
