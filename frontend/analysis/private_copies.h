// The `private` clause.
//
// A copy for each iteration could need any amount of memory, so the iterations are dealt out to a bounded number of
// *workers*, in runs. Each worker has one copy, which starts with the section's values, and marks the elements that it
// sets. In the end each element takes its value from the last worker that set it, as in the sequential program.
#pragma once

#include "frontend/analysis/memory.h"

namespace mdh::analysis {

/// Rewrites the hom that uses the program's private sections, and returns their footprints. Throws an `Obstacle` unless
/// that is one hom, with dimensions of one kind.
std::vector<Footprint> makePrivateCopies(const Program& program, ArgumentBuffers& buffers, Setup& setup,
                                         std::vector<Hom>& homs);

} // namespace mdh::analysis
