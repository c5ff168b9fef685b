#include "ir/arithmetic.h"

#include "ir/support.h"

#include <bit>
#include <cmath>

namespace mdh::ir {
namespace {

int widthOf(Scalar scalar) { return scalar == Scalar::Bool ? 1 : 8 * sizeOf(scalar); }
Constant truth(bool value) { return {.integer = value ? 1 : 0}; }
Constant wrapped(Scalar scalar, std::uint64_t bits) {
  return {.integer = wrapTo(scalar, static_cast<std::int64_t>(bits))};
}

template <class Real> Constant onReals(Op op, Real lhs, Real rhs) {
  switch (op) {
  case Op::Add:
    return {.real = lhs + rhs};
  case Op::Sub:
    return {.real = lhs - rhs};
  case Op::Mul:
    return {.real = lhs * rhs};
  case Op::Div:
    return {.real = lhs / rhs};
  case Op::Min:
    return {.real = rhs < lhs ? rhs : lhs};
  case Op::Max:
    return {.real = rhs > lhs ? rhs : lhs};
  case Op::Eq:
    return truth(lhs == rhs);
  case Op::Ne:
    return truth(lhs != rhs);
  case Op::Lt:
    return truth(lhs < rhs);
  case Op::Le:
    return truth(lhs <= rhs);
  default:
    MDH_FAIL("not a binary operation on floats");
  }
}

template <class Wide> std::optional<Constant> onIntegers(Op op, Scalar scalar, Wide lhs, Wide rhs) {
  const auto left = static_cast<std::uint64_t>(lhs);
  const auto right = static_cast<std::uint64_t>(rhs);
  switch (op) {
  case Op::Add:
    return wrapped(scalar, left + right);
  case Op::Sub:
    return wrapped(scalar, left - right);
  case Op::Mul:
    return wrapped(scalar, left * right);
  case Op::Div:
  case Op::Rem:
    if (rhs == 0 || (isSigned(scalar) && lhs == static_cast<Wide>(lowestOf(scalar)) && rhs == static_cast<Wide>(-1)))
      return std::nullopt;
    return wrapped(scalar, op == Op::Div ? lhs / rhs : lhs % rhs);
  case Op::Min:
    return wrapped(scalar, rhs < lhs ? right : left);
  case Op::Max:
    return wrapped(scalar, rhs > lhs ? right : left);
  case Op::And:
    return wrapped(scalar, left & right);
  case Op::Or:
    return wrapped(scalar, left | right);
  case Op::Xor:
    return wrapped(scalar, left ^ right);
  case Op::Shl:
  case Op::Shr:
    if (right >= static_cast<std::uint64_t>(widthOf(scalar)))
      return std::nullopt;
    return wrapped(scalar, op == Op::Shl ? left << right : static_cast<std::uint64_t>(lhs >> right));
  case Op::Eq:
    return truth(lhs == rhs);
  case Op::Ne:
    return truth(lhs != rhs);
  case Op::Lt:
    return truth(lhs < rhs);
  case Op::Le:
    return truth(lhs <= rhs);
  default:
    MDH_FAIL("not a binary operation on integers");
  }
}

/// One rounding only: going through `double` would round twice on the way to `float`.
template <class Number> Constant rounded(Scalar to, Number value) {
  return {.real = to == Scalar::F32 ? static_cast<float>(value) : static_cast<double>(value)};
}

std::optional<Constant> truncated(Scalar to, double value) {
  const double whole = std::trunc(value);
  const double end = std::ldexp(1.0, widthOf(to) - (isSigned(to) ? 1 : 0));
  if (std::isnan(whole) || whole < static_cast<double>(lowestOf(to)) || whole >= end)
    return std::nullopt;
  return isSigned(to) ? Constant{.integer = static_cast<std::int64_t>(whole)}
                      : wrapped(to, static_cast<std::uint64_t>(whole));
}

// The processor's conversions make a signalling NaN quiet, so NaNs move between the formats by hand.
constexpr std::uint64_t floatExponent = 0x7f800000, floatFraction = 0x007fffff, floatQuietBit = 0x00400000;
constexpr std::uint64_t doubleExponent = 0x7ff0000000000000;
constexpr int extraFractionBits = 29;

} // namespace

std::int64_t wrapTo(Scalar scalar, std::int64_t value) {
  const int spare = 64 - widthOf(scalar);
  const std::uint64_t raised = static_cast<std::uint64_t>(value) << spare;
  return isSigned(scalar) ? static_cast<std::int64_t>(raised) >> spare : static_cast<std::int64_t>(raised >> spare);
}

std::int64_t lowestOf(Scalar integer) {
  return isSigned(integer) ? wrapped(integer, std::uint64_t{1} << (widthOf(integer) - 1)).integer : 0;
}

std::int64_t highestOf(Scalar integer) { return wrapTo(integer, ~lowestOf(integer)); }

std::optional<Constant> evaluateBinary(Op op, Scalar scalar, Constant lhs, Constant rhs) {
  if (scalar == Scalar::F32)
    return onReals(op, static_cast<float>(lhs.real), static_cast<float>(rhs.real));
  if (scalar == Scalar::F64)
    return onReals(op, lhs.real, rhs.real);
  if (isSigned(scalar))
    return onIntegers<std::int64_t>(op, scalar, lhs.integer, rhs.integer);
  return onIntegers<std::uint64_t>(op, scalar, lhs.integer, rhs.integer);
}

std::optional<Constant> evaluateUnary(Op op, Scalar scalar, Constant operand) {
  const std::uint64_t bits = toBits(scalar, operand);
  switch (op) {
  case Op::Neg:
    return isFloat(scalar) ? Constant{.real = -operand.real} : wrapped(scalar, 0 - bits);
  case Op::Not:
    return wrapped(scalar, ~bits);
  case Op::Popcount:
    return Constant{.integer = std::popcount(bits)};
  case Op::Clz:
  case Op::Ctz:
    if (bits == 0)
      return std::nullopt;
    return Constant{.integer =
                        op == Op::Ctz ? std::countr_zero(bits) : std::countl_zero(bits) - (64 - widthOf(scalar))};
  default:
    MDH_FAIL("not a unary operation");
  }
}

std::optional<Constant> evaluateCast(Scalar from, Scalar to, Constant operand) {
  if (to == Scalar::Bool)
    return truth(isFloat(from) ? operand.real != 0 : operand.integer != 0);
  if (isFloat(from))
    return isFloat(to) ? rounded(to, operand.real) : truncated(to, operand.real);
  if (!isFloat(to))
    return wrapped(to, operand.integer);
  return isSigned(from) ? rounded(to, operand.integer) : rounded(to, static_cast<std::uint64_t>(operand.integer));
}

std::uint64_t toBits(Scalar scalar, Constant value) {
  if (!isFloat(scalar))
    return static_cast<std::uint64_t>(value.integer) & (~std::uint64_t{0} >> (64 - widthOf(scalar)));
  const auto wide = std::bit_cast<std::uint64_t>(value.real);
  if (scalar == Scalar::F64)
    return wide;
  if (!std::isnan(value.real))
    return std::bit_cast<std::uint32_t>(static_cast<float>(value.real));
  const std::uint64_t fraction = (wide >> extraFractionBits) & floatFraction;
  return (wide >> 63 << 31) | floatExponent | (fraction != 0 ? fraction : floatQuietBit);
}

Constant fromBits(Scalar scalar, std::uint64_t bits) {
  if (!isFloat(scalar))
    return wrapped(scalar, bits);
  if (scalar == Scalar::F64)
    return {.real = std::bit_cast<double>(bits)};
  const auto narrow = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (!std::isnan(narrow))
    return {.real = narrow};
  return {.real = std::bit_cast<double>((bits >> 31 << 63) | doubleExponent |
                                        ((bits & floatFraction) << extraFractionBits))};
}

} // namespace mdh::ir
