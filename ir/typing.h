// The type rules of expressions, which the builders, the parser and the verifier share.
#pragma once

#include "ir/expr.h"
#include "ir/support.h"

#include <span>
#include <string_view>

namespace mdh::ir {

std::size_t arityOf(Op op);
std::string_view spellingOf(Op op); ///< "+", "min", "<=", "popcount" and so on.

/// The type of a node, or why it has none. `to` is the target of a `Cast` or `Bitcast`.
Result<Type> typeOf(Op op, std::span<const Expr> operands, Scalar to = Scalar::Bool);
Result<Type> typeOf(const MathFunction& function, std::span<const Expr> operands);
Result<Type> typeOf(const Buffer& buffer, std::span<const Expr> subscripts);

} // namespace mdh::ir
