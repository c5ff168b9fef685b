#include "runtime/verify/half.h"

#include <algorithm>
#include <cmath>

namespace mdh::runtime {
namespace {

constexpr int signBit = 0x8000;

struct HalfLayout {
  int fractionBits, bias, leadingOne = 1 << fractionBits, infinityBits = signBit - leadingOne;
};

HalfLayout halfLayoutOf(unsigned type) { return type == MDH_F16 ? HalfLayout{10, 15} : HalfLayout{7, 127}; }

} // namespace

double valueOfHalf(unsigned type, uint16_t bits) {
  const auto [fractionBits, bias, leadingOne, infinityBits] = halfLayoutOf(type);
  const int magnitude = bits & ~signBit;
  const int exponent = std::max(magnitude / leadingOne, 1);
  double value = std::ldexp(magnitude - ((exponent - 1) * leadingOne), exponent - bias - fractionBits);
  if (magnitude >= infinityBits)
    value = magnitude == infinityBits ? unbounded : std::numeric_limits<double>::quiet_NaN();
  return (bits & signBit) != 0 ? -value : value;
}

uint16_t bitsOfHalf(unsigned type, double value) {
  const auto [fractionBits, bias, leadingOne, infinityBits] = halfLayoutOf(type);
  int magnitude = infinityBits + (std::isnan(value) ? leadingOne / 2 : 0);
  if (const double size = std::abs(value); size < std::ldexp(2.0, bias)) {
    const int exponent = std::max(std::ilogb(size), 1 - bias);
    magnitude =
        ((exponent + bias - 1) * leadingOne) + static_cast<int>(std::rint(std::ldexp(size, fractionBits - exponent)));
  }
  return static_cast<uint16_t>(magnitude | (std::signbit(value) ? signBit : 0));
}

Number halfOfBits(unsigned type, const Number& bits) {
  Number half{.real = valueOfHalf(type, static_cast<uint16_t>(bits.integer))};
  const auto magnitude = static_cast<double>(bits.integer & ~signBit);
  const double steps = bits.slack.radius;
  if (steps == 0)
    return half;
  const bool keepsSign = steps <= magnitude && magnitude + steps < halfLayoutOf(type).infinityBits;
  half.slack.radius =
      keepsSign ? valueOfHalf(type, static_cast<uint16_t>(magnitude + steps)) - std::abs(half.real) : unbounded;
  return half;
}

Number bitsOfHalf(unsigned type, const Number& half) {
  Number bits{.integer = bitsOfHalf(type, half.real)};
  const double size = std::abs(half.real);
  const double radius = half.slack.radius;
  if (radius == 0 && !std::isnan(size))
    return bits;
  const int middle = bitsOfHalf(type, size);
  bits.slack.radius = radius < size
                          ? std::max(bitsOfHalf(type, size + radius) - middle, middle - bitsOfHalf(type, size - radius))
                          : unbounded;
  return bits;
}

} // namespace mdh::runtime
