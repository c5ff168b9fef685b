#include "ir/half.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mdh::ir {
namespace {

constexpr int fractionBits = 10, bias = 15;
constexpr int signBit = 0x8000, infinityBits = 0x7c00, nanBits = 0x7e00, leadingOne = 1 << fractionBits;

} // namespace

float valueOfHalf(std::uint16_t bits) {
  const int magnitude = bits & ~signBit;
  const int exponent = std::max(magnitude >> fractionBits, 1);
  float value =
      std::ldexp(static_cast<float>(magnitude - ((exponent - 1) * leadingOne)), exponent - bias - fractionBits);
  if (magnitude >= infinityBits)
    value =
        magnitude == infinityBits ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
  return (bits & signBit) != 0 ? -value : value;
}

std::uint16_t bitsOfHalf(double value) {
  int magnitude = std::isnan(value) ? nanBits : infinityBits;
  if (const double size = std::abs(value); size < 0x1p16) {
    // A significand that rounds up to 2 carries into the exponent, and at last into infinity.
    const int exponent = std::max(std::ilogb(size), 1 - bias);
    magnitude =
        ((exponent + bias - 1) * leadingOne) + static_cast<int>(std::rint(std::ldexp(size, fractionBits - exponent)));
  }
  return static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? signBit : 0));
}

bool isHalfValue(const Expr& expr) { return isCallOf(expr, halfValueName); }
bool isHalfBits(const Expr& expr) { return isCallOf(expr, halfBitsName); }

Expr halfValue(const Expr& bits) {
  if (const std::optional<std::int64_t> known = asInteger(bits); known && (*known & ~signBit) <= infinityBits)
    return realConstant(Scalar::F32, valueOfHalf(static_cast<std::uint16_t>(*known)));
  return call(*findMathFunction(halfValueName), {bits});
}

Expr halfBits(const Expr& real) {
  if (const auto* constant = real.as<Constant>())
    return intConstant(Scalar::U16, bitsOfHalf(constant->real));
  if (real.is(Op::Cast) && real.operand(0).type() == Scalar::F32)
    return halfBits(real.operand(0));
  if (real.is(Op::Select) && fitsHalf(real))
    return select(real.operand(0), halfBits(real.operand(1)), halfBits(real.operand(2)));
  return isHalfValue(real) ? real.operand(0) : call(*findMathFunction(halfBitsName), {real});
}

bool fitsHalf(const Expr& number) {
  const Scalar type = number.type().scalar;
  if (!isFloat(type))
    return sizeOf(type) == 1;
  if (const auto* constant = number.as<Constant>())
    return valueOfHalf(bitsOfHalf(constant->real)) == constant->real;
  if (number.is(Op::Select))
    return fitsHalf(number.operand(1)) && fitsHalf(number.operand(2));
  const bool picksOperand = number.is(Op::Cast) || number.is(Op::Neg) || isCallOf(number, "fabs") ||
                            isCallOf(number, "fmin") || isCallOf(number, "fmax");
  return picksOperand ? std::ranges::all_of(number.operands(), fitsHalf) : isHalfValue(number);
}

Expr roundedToHalf(const Expr& number) {
  if (fitsHalf(number))
    return cast(Scalar::F32, number);
  // An integer that a float would round is infinite as a half anyway.
  return halfValue(halfBits(isFloat(number.type().scalar) ? number : cast(Scalar::F32, number)));
}

} // namespace mdh::ir
