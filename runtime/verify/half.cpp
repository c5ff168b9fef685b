#include "runtime/verify/half.h"

#include <algorithm>
#include <cmath>

namespace mdh::runtime {
namespace {

constexpr int signBit = 0x8000, infinityBits = 0x7c00, nanBits = 0x7e00, leadingOne = 0x400;

} // namespace

double valueOfHalf(uint16_t bits) {
  const int magnitude = bits & ~signBit;
  const int exponent = std::max(magnitude / leadingOne, 1);
  double value = std::ldexp(magnitude - ((exponent - 1) * leadingOne), exponent - 25);
  if (magnitude >= infinityBits)
    value = magnitude == infinityBits ? unbounded : std::numeric_limits<double>::quiet_NaN();
  return (bits & signBit) != 0 ? -value : value;
}

uint16_t bitsOfHalf(double value) {
  int magnitude = std::isnan(value) ? nanBits : infinityBits;
  if (const double size = std::abs(value); size < 0x1p16) {
    const int exponent = std::max(std::ilogb(size), -14);
    magnitude = ((exponent + 14) * leadingOne) + static_cast<int>(std::rint(std::ldexp(size, 10 - exponent)));
  }
  return static_cast<uint16_t>(magnitude | (std::signbit(value) ? signBit : 0));
}

Number halfOfBits(const Number& bits) {
  Number half{.real = valueOfHalf(static_cast<uint16_t>(bits.integer))};
  const auto magnitude = static_cast<double>(bits.integer & ~signBit);
  const double steps = bits.slack.radius;
  if (steps == 0)
    return half;
  const bool keepsSign = steps <= magnitude && magnitude + steps < infinityBits;
  half.slack.radius =
      keepsSign ? valueOfHalf(static_cast<uint16_t>(magnitude + steps)) - std::abs(half.real) : unbounded;
  return half;
}

Number bitsOfHalf(const Number& half) {
  Number bits{.integer = bitsOfHalf(half.real)};
  const double size = std::abs(half.real);
  const double radius = half.slack.radius;
  if (radius == 0 && !std::isnan(size))
    return bits;
  const int middle = bitsOfHalf(size);
  bits.slack.radius =
      radius < size ? std::max(bitsOfHalf(size + radius) - middle, middle - bitsOfHalf(size - radius)) : unbounded;
  return bits;
}

} // namespace mdh::runtime
