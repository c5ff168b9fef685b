// The interior of a stencil: the box in which its border tests, clamps and wrapped subscripts all go the same way.
#pragma once

#include "codegen/schedule/form.h"

namespace mdh::codegen {

struct Interior {
  Block body; ///< The form's, with its operands in place and without those tests. It holds only within the box.
  /// For each concatenated dimension, uniform bounds. They may cross, or lie beyond the dimension's own.
  std::vector<Expr> begins, ends;
  Expr exists = ir::boolConstant(true); ///< Uniform.
  bool hasBorders = false;
};

/// Which way a test goes in the middle is a guess. A wrong one only makes the box small.
Interior interiorOf(const Form& form);

} // namespace mdh::codegen
