// `_Float16` is no type of the IR. Such a number is a `U16` that holds its bits, and two functions convert it.
#pragma once

#include "ir/expr.h"

#include <cstdint>

namespace mdh::ir {

/// From `U16` to `F32`, which is exact.
constexpr std::string_view halfValueName = "half.value";
/// From `F32` or `F64` to `U16`, with one rounding to the nearest, ties to even.
constexpr std::string_view halfBitsName = "half.bits";

float valueOfHalf(std::uint16_t bits);
std::uint16_t bitsOfHalf(double value);

/// These fold constants, and `halfBits` undoes `halfValue`.
Expr halfValue(const Expr& bits);
Expr halfBits(const Expr& real);
bool isHalfValue(const Expr& expr);
bool isHalfBits(const Expr& expr);

/// Whether the form of a number shows that a half can hold it.
bool fitsHalf(const Expr& number);
/// The half nearest to any number, as an `F32`.
Expr roundedToHalf(const Expr& number);

} // namespace mdh::ir
