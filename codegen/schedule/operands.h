// The parts of a scalar function that a kernel may compute ahead of time and keep in a faster memory.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"
#include "ir/walk.h"

#include <span>

namespace mdh::codegen {

/// A value that every point reads from memory before it stores anything. It is as large as it can be while some
/// dimension leaves it unchanged, so `alpha * A[i][k]` is scaled once when it is packed, not once for each `j`.
struct Operand {
  Var var;    ///< Stands for the value in the function. It has the name of the first buffer that the value reads.
  Expr value; ///< Uses only dimensions and uniform values.
};

struct Function {
  std::vector<Operand> operands;
  Block block;

  /// The block with its operands computed in place.
  Block inlined() const;
};

/// `varying` are the variables from outside the block that are neither uniform nor dimensions.
/// No operand reads a `changing` buffer, in which a point sees what earlier ones wrote.
Function extractOperands(const Block& block, const std::vector<ir::Dimension>& dimensions,
                         const ir::VarSet& varying = {}, std::span<const Buffer> changing = {});

} // namespace mdh::codegen
