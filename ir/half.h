// `_Float16` and `__bf16`, the *halves*, are no types of the IR. Such a number is a `U16` that holds its bits, and two
// functions for each format convert it.
#pragma once

#include "ir/expr.h"

#include <cstdint>
#include <optional>

namespace mdh::ir {

enum class HalfFormat : std::uint8_t {
  Ieee,   ///< `_Float16`
  Bfloat, ///< `__bf16`, the upper half of a float
};

/// From `U16` to `F32`, which is exact.
constexpr std::string_view halfValueName = "half.value", bfloatValueName = "bfloat.value";
/// From `F32` or `F64` to `U16`, with one rounding to the nearest, ties to even.
constexpr std::string_view halfBitsName = "half.bits", bfloatBitsName = "bfloat.bits";

float valueOfHalf(std::uint16_t bits, HalfFormat format = HalfFormat::Ieee);
std::uint16_t bitsOfHalf(double value, HalfFormat format = HalfFormat::Ieee);
double leastNormalOf(HalfFormat format);

/// These fold constants, and `halfBits` undoes `halfValue` of the same format.
Expr halfValue(const Expr& bits, HalfFormat format = HalfFormat::Ieee);
Expr halfBits(const Expr& real, HalfFormat format = HalfFormat::Ieee);
Expr bfloatValue(const Expr& bits);

/// The format, if this is a call that gives the value of a half.
std::optional<HalfFormat> formatReadBy(const Expr& expr);
/// The format, if this is a call that gives the bits of a half.
std::optional<HalfFormat> formatMadeBy(const Expr& expr);
bool isHalfValue(const Expr& expr); ///< Of `HalfFormat::Ieee` only.
bool isBfloatValue(const Expr& expr);

/// Whether the form of a number shows that a half can hold it.
bool fitsHalf(const Expr& number, HalfFormat format);
/// The half nearest to a number, as an `F32`. An integer is first rounded to a float, as Clang does on x86.
Expr roundedToHalf(const Expr& number, HalfFormat format);

} // namespace mdh::ir
