// Which memory a piece of a hom may access.
#pragma once

#include "codegen/schedule/form.h"

namespace mdh::codegen {

/// A bound on some accesses, in terms of the piece's own extents and addresses. It ignores conditions, so only its part
/// within the nest's footprints exists.
struct Reach {
  ir::Footprint footprint; ///< `Read` or `Write`; a temporary may have one too.
  Expr isKnown;            ///< Uniform. Where it is false, the accesses may lie anywhere in the nest's footprints.
  bool finishes = false;   ///< They happen where results are finished, and not where terms are computed.
};

/// Together they cover the form's accesses. `definitions` gains the variables that they use; it cannot trap.
std::vector<Reach> reachesOf(const Form& form, Block& definitions);

} // namespace mdh::codegen
