// What each operation computes. Constant folding and the interpreter share it, so they cannot disagree.
#pragma once

#include "ir/expr.h"

#include <cstdint>
#include <optional>

namespace mdh::ir {

/// `scalar` is the operands' type. There is no value where the operation traps or may give any value.
std::optional<Constant> evaluateBinary(Op op, Scalar scalar, Constant lhs, Constant rhs);
std::optional<Constant> evaluateUnary(Op op, Scalar scalar, Constant operand);
std::optional<Constant> evaluateCast(Scalar from, Scalar to, Constant operand); ///< None for a float out of range.

std::int64_t wrapTo(Scalar scalar, std::int64_t value);
std::int64_t lowestOf(Scalar integer);
std::int64_t highestOf(Scalar integer); ///< As a `Constant` holds it: all bits for `U64`.

/// A value's representation in memory, in the low bytes. NaNs keep their sign and payload both ways.
std::uint64_t toBits(Scalar scalar, Constant value);
Constant fromBits(Scalar scalar, std::uint64_t bits);

} // namespace mdh::ir
