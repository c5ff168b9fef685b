// A lowered kernel: what one item of one group does.
#pragma once

#include "codegen/schedule/schedule.h"

namespace mdh::codegen {

struct Kernel {
  Var group = indexVar("group");
  Var item = indexVar("item");
  std::vector<Buffer> locals;
  Block body;
};

/// Needs a schedule that `verify` accepts, and extents that are all positive. Only a reduced one may be zero, if the
/// schedule has no groups or tiles on it.
Kernel lower(const Form& form, const Schedule& schedule, const Machine& machine);

Expr bytesOf(const Buffer& buffer);
inline Expr alignedBytesOf(const Buffer& local) { return roundUp(bytesOf(local), number(localAlignment)); }

/// The groups that share the terms of one result.
Expr partsOf(const Schedule& schedule);
Expr copiesPerPart(const Schedule& schedule); ///< Of the bins, in scratch.
/// The value of `Form::parts`.
Expr keptPartsOf(const Form& form, const Schedule& schedule);
/// How many sequential loops stand outside the accumulators.
std::size_t accumulatorDepth(const Schedule& schedule);
/// Whether the tiles of a reduced axis stand outside the accumulators.
bool combinesInMemory(const Schedule& schedule, std::size_t axis);
/// Whether the kernel can leave all its results unfinished, for a piece that has only some of their terms.
bool servesPieces(const Form& form, const Schedule& schedule);
/// Whether a launch leaves its results to the recomposition. Not for scatters.
Expr leavesUnfinished(const Form& form, const Schedule& schedule);
/// Whether a launch keeps unfinished values in the form's partials.
Expr usesPartials(const Form& form, const Schedule& schedule);

} // namespace mdh::codegen
