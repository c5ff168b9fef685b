#include "ir/half.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace mdh::ir {
namespace {

constexpr int signBit = 0x8000;

struct Layout {
  int fractionBits, bias;
  std::string_view valueName, bitsName;

  [[nodiscard]] int leadingOne() const { return 1 << fractionBits; }
  [[nodiscard]] int infinityBits() const { return signBit - leadingOne(); }
  [[nodiscard]] int nanBits() const { return infinityBits() + (leadingOne() / 2); }
};

Layout layoutOf(HalfFormat format) {
  return format == HalfFormat::Ieee ? Layout{10, 15, halfValueName, halfBitsName}
                                    : Layout{7, 127, bfloatValueName, bfloatBitsName};
}

std::optional<HalfFormat> formatCalled(const Expr& expr, std::string_view Layout::* name) {
  for (const HalfFormat format : {HalfFormat::Ieee, HalfFormat::Bfloat})
    if (isCallOf(expr, layoutOf(format).*name))
      return format;
  return std::nullopt;
}

} // namespace

float valueOfHalf(std::uint16_t bits, HalfFormat format) {
  const Layout layout = layoutOf(format);
  const int magnitude = bits & ~signBit;
  const int exponent = std::max(magnitude >> layout.fractionBits, 1);
  float value = magnitude == layout.infinityBits() ? std::numeric_limits<float>::infinity()
                                                   : std::numeric_limits<float>::quiet_NaN();
  if (magnitude < layout.infinityBits())
    value = std::ldexp(static_cast<float>(magnitude - ((exponent - 1) * layout.leadingOne())),
                       exponent - layout.bias - layout.fractionBits);
  return (bits & signBit) != 0 ? -value : value;
}

std::uint16_t bitsOfHalf(double value, HalfFormat format) {
  const Layout layout = layoutOf(format);
  int magnitude = std::isnan(value) ? layout.nanBits() : layout.infinityBits();
  if (const double size = std::abs(value); size < std::ldexp(2.0, layout.bias)) {
    // A significand that rounds up to 2 carries into the exponent, and at last into infinity.
    const int exponent = std::max(std::ilogb(size), 1 - layout.bias);
    magnitude = ((exponent + layout.bias - 1) * layout.leadingOne()) +
                static_cast<int>(std::rint(std::ldexp(size, layout.fractionBits - exponent)));
  }
  return static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? signBit : 0));
}

double leastNormalOf(HalfFormat format) { return std::ldexp(2.0, -layoutOf(format).bias); }

std::optional<HalfFormat> formatReadBy(const Expr& expr) { return formatCalled(expr, &Layout::valueName); }
std::optional<HalfFormat> formatMadeBy(const Expr& expr) { return formatCalled(expr, &Layout::bitsName); }
bool isHalfValue(const Expr& expr) { return isCallOf(expr, halfValueName); }
bool isBfloatValue(const Expr& expr) { return isCallOf(expr, bfloatValueName); }

Expr halfValue(const Expr& bits, HalfFormat format) {
  const Layout layout = layoutOf(format);
  if (const std::optional<std::int64_t> known = asInteger(bits); known && (*known & ~signBit) <= layout.infinityBits())
    return realConstant(Scalar::F32, valueOfHalf(static_cast<std::uint16_t>(*known), format));
  return call(*findMathFunction(layout.valueName), {bits});
}

Expr bfloatValue(const Expr& bits) { return halfValue(bits, HalfFormat::Bfloat); }

Expr halfBits(const Expr& real, HalfFormat format) {
  if (const auto* constant = real.as<Constant>())
    return intConstant(Scalar::U16, bitsOfHalf(constant->real, format));
  if (real.is(Op::Cast) && real.operand(0).type() == Scalar::F32)
    return halfBits(real.operand(0), format);
  if (real.is(Op::Select) && fitsHalf(real, format))
    return select(real.operand(0), halfBits(real.operand(1), format), halfBits(real.operand(2), format));
  return formatReadBy(real) == format ? real.operand(0) : call(*findMathFunction(layoutOf(format).bitsName), {real});
}

bool fitsHalf(const Expr& number, HalfFormat format) {
  const Scalar type = number.type().scalar;
  if (!isFloat(type))
    return sizeOf(type) == 1;
  if (const auto* constant = number.as<Constant>())
    return valueOfHalf(bitsOfHalf(constant->real, format), format) == constant->real;
  const auto fits = [&](const Expr& operand) { return fitsHalf(operand, format); };
  if (number.is(Op::Select))
    return fits(number.operand(1)) && fits(number.operand(2));
  const bool picksOperand = number.is(Op::Cast) || number.is(Op::Neg) || isCallOf(number, "fabs") ||
                            isCallOf(number, "fmin") || isCallOf(number, "fmax");
  return picksOperand ? std::ranges::all_of(number.operands(), fits) : formatReadBy(number) == format;
}

Expr roundedToHalf(const Expr& number, HalfFormat format) {
  if (fitsHalf(number, format))
    return cast(Scalar::F32, number);
  return halfValue(halfBits(isFloat(number.type().scalar) ? number : cast(Scalar::F32, number), format), format);
}

} // namespace mdh::ir
