// The elements that a scatter may pick, numbered from zero, and the start of a scan that may never run. Both follow
// from footprints, which are only known once the homs are.
#pragma once

#include "frontend/analysis/memory.h"

namespace mdh::analysis {

/// Bin b is the element `residue + stride * (first + b)` of `buffer`.
struct Bins {
  Buffer buffer;
  std::int64_t stride = 1, residue = 0;
  Var first, count;
  Var index = makeVar("bin", Scalar::Index);
  std::vector<Expr> targets = {}; ///< For each member, in terms of `index`.

  /// The bin of an element of the program.
  Expr binOf(const Expr& target) const;
};

/// `updates` are those of one scatter. With `takesAll`, each element is a bin. Throws an `Obstacle` unless the members
/// of all lie alike.
Bins binsFor(const Program& program, const std::vector<const UpdateForm*>& updates, bool takesAll,
             const ArgumentBuffers& buffers);

/// Lets `setup` compute the first bin and their count.
void defineBins(const Bins& bins, const Nest& nest, Setup& setup);

/// A scan reads its target before the first term. Where the program may not, this keeps it within the footprints.
void guardStartsOfScans(Nest& nest);

} // namespace mdh::analysis
