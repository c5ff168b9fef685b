// Linalg's named operations. A stage fits one by its scalar function and by which dimensions move which operand, so the
// order and the names of the loops do not matter.
#pragma once

#include "codegen/mlir/operands.h"

namespace mdh::codegen::mlir {

struct NamedOp {
  std::string name;
  std::vector<View> inputs;
  View output;
  std::string attributes = {}, tail = {}; ///< Before and after the operands.
  Expr scalar = {};                       ///< The input of `fill`.
  /// Linalg's extremes pass a NaN on, where C's skip it. This value must first replace those of the first input.
  Expr nanReplacement = {};
};

/// `startsWithNumbers` tells that no element of the output is a NaN beforehand.
std::optional<NamedOp> namedOpFor(const Stage& stage, const StageOperands& operands, bool startsWithNumbers);

} // namespace mdh::codegen::mlir
