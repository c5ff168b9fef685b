// Triangles and bands: boxes with affine constraints.
#pragma once

#include "codegen/schedule/operands.h"
#include "ir/polynomial.h"

namespace mdh::codegen {

ir::VarSet reducedIndicesOf(const ir::Hom& hom);
/// The constraints that `init` and `finish` obey: those that use no reduced dimension.
Expr isFinished(const ir::Hom& hom);

/// A constraint of a hom as the value that must not be negative.
ir::Polynomial slackOf(const Expr& constraint);

/// Puts `distance + index` in the place of each use of a dimension's index.
void moveIndex(ir::Hom& hom, const Var& index, const Expr& distance);

/// Counts each dimension that lies between two parallel bounds from the lower one, so that a narrow band of a large
/// box becomes a narrow box.
ir::Hom straightenBands(const ir::Hom& hom);

/// The function for all points of the box, where `function` holds only within the constraints. An operand is read
/// wherever some point inside reads it, so that it can still be staged. Points that `finish` will drop are computed
/// like the others where that is harmless. `naturals` are uniform values that are never negative.
Function confine(const Function& function, const ir::Hom& hom, ir::VarSet naturals);

} // namespace mdh::codegen
