// Iteration spaces as a box with affine constraints.
#pragma once

#include "frontend/analysis/index_forms.h"

namespace mdh::analysis {

struct Domain {
  std::vector<Dimension> dimensions;
  std::vector<Expr> constraints;
  Substitution loops; ///< Each loop's variable in terms of the dimensions.

  /// The domain with one more loop. None unless its bounds are affine, or minima and maxima of affine ones.
  std::optional<Domain> with(const For& loop, Setup& setup, const IndexForms& forms) const;
};

} // namespace mdh::analysis
