#include "runtime/verify/number.h"

#include "runtime/verify/half.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace mdh::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "integers are copied as the low bytes of 64 bits");

int64_t wrapped(unsigned type, uint64_t bits) {
  const int spare = type == MDH_BOOL ? 63 : 64 - (8 * scalarTypes[type].size);
  return scalarTypes[type].isSigned ? static_cast<int64_t>(bits << spare) >> spare
                                    : static_cast<int64_t>(bits << spare >> spare);
}

double roundedTo(unsigned type, double value) {
  if (isHalf(type))
    return valueOfHalf(type, bitsOfHalf(type, value));
  return type == MDH_F32 ? static_cast<float>(value) : value;
}

Number integer(int64_t value, bool isSure) { return {.integer = value, .slack = {.radius = isSure ? 0 : unbounded}}; }

bool isLess(unsigned type, int64_t first, int64_t second) {
  return type == MDH_U64 ? static_cast<uint64_t>(first) < static_cast<uint64_t>(second) : first < second;
}

/// A division that would trap gives zero.
uint64_t divide(bool wantsRemainder, unsigned type, int64_t first, int64_t second) {
  const auto [left, right] = std::array{static_cast<uint64_t>(first), static_cast<uint64_t>(second)};
  if (second == 0)
    return 0;
  if (!scalarTypes[type].isSigned)
    return wantsRemainder ? left % right : left / right;
  if (second == -1)
    return wantsRemainder ? 0 : -left;
  return static_cast<uint64_t>(wantsRemainder ? first % second : first / second);
}

uint64_t onBits(unsigned op, unsigned type, int64_t first, int64_t second) {
  const auto [left, right] = std::array{static_cast<uint64_t>(first), static_cast<uint64_t>(second)};
  const int spare = 64 - (8 * scalarTypes[type].size);
  // clang-format off
  switch (op) {
  case MDH_OP_ADD: return left + right;
  case MDH_OP_SUB: return left - right;
  case MDH_OP_MUL: return left * right;
  case MDH_OP_DIV: case MDH_OP_REM: return divide(op == MDH_OP_REM, type, first, second);
  case MDH_OP_MIN: return isLess(type, second, first) ? right : left;
  case MDH_OP_MAX: return isLess(type, first, second) ? right : left;
  case MDH_OP_AND: return left & right;
  case MDH_OP_OR: return left | right;
  case MDH_OP_XOR: return left ^ right;
  case MDH_OP_SHL: return left << (right % 64);
  case MDH_OP_SHR: return scalarTypes[type].isSigned ? static_cast<uint64_t>(first >> (right % 64)) : left >> (right % 64);
  case MDH_OP_EQ: return first == second ? 1 : 0;
  case MDH_OP_NE: return first != second ? 1 : 0;
  case MDH_OP_LT: return isLess(type, first, second) ? 1 : 0;
  case MDH_OP_LE: return isLess(type, second, first) ? 0 : 1;
  case MDH_OP_NEG: return -left;
  case MDH_OP_NOT: return ~left;
  case MDH_OP_POPCOUNT: return static_cast<uint64_t>(std::popcount(left << spare));
  case MDH_OP_CLZ: return static_cast<uint64_t>(std::countl_zero(left << spare));
  default: return static_cast<uint64_t>(std::countr_zero(left));
  }
  // clang-format on
}

Number onIntegers(unsigned op, unsigned type, const Number& first, const Number& second) {
  const int64_t value = wrapped(type, onBits(op, type, first.integer, second.integer));
  if (first.slack.radius == 0 && second.slack.radius == 0)
    return {.integer = value};
  const auto decides = [&](const Number& one) {
    return one.slack.radius == 0 && op == (one.integer != 0 ? MDH_OP_OR : MDH_OP_AND);
  };
  return integer(value, type == MDH_BOOL && (decides(first) || decides(second)));
}

bool isSurelyNan(const Number& number) { return std::isnan(number.real) && number.slack.isExact(); }

/// The value stays a double, so that of a float sum is nearly the exact one.
Number add(const Number& first, const Number& second, double value) {
  if (isSurelyNan(first) || isSurelyNan(second))
    return {.real = value};
  const auto magnitudeOf = [](const Number& one) {
    return one.slack.terms != 0 ? one.slack.magnitude : std::abs(one.real);
  };
  return {.real = value,
          .slack = {.radius = first.slack.radius + second.slack.radius,
                    .magnitude = magnitudeOf(first) + magnitudeOf(second),
                    .terms = std::max(first.slack.terms, 1.0) + std::max(second.slack.terms, 1.0)}};
}

/// Even a product of exact numbers has slack, since a fused multiply-add does not round it.
Number multiply(unsigned type, const Number& first, const Number& second) {
  if (isSurelyNan(first) || isSurelyNan(second))
    return {.real = first.real * second.real};
  const double spread = (std::abs(first.real) * second.slack.radius) +
                        (first.slack.radius * (std::abs(second.real) + second.slack.radius));
  return rounded(type, first.real * second.real, spread);
}

Number divide(unsigned type, const Number& first, const Number& second) {
  const double value = first.real / second.real;
  if (first.slack.isExact() && second.slack.isExact())
    return {.real = roundedTo(type, value)};
  const double smallest = std::abs(second.real) - second.slack.radius;
  return rounded(type, value,
                 smallest > 0 ? (first.slack.radius + (std::abs(value) * second.slack.radius)) / smallest : unbounded);
}

bool areOrderedSurely(const Number& first, const Number& second) {
  const double radii = first.slack.radius + second.slack.radius;
  return radii == 0 || std::abs(first.real - second.real) > radii;
}

/// Some spellings of a minimum or maximum leave open what a NaN does.
Number choose(bool takesSecond, const Number& first, const Number& second) {
  Number chosen = takesSecond ? second : first;
  if (std::isnan(first.real) || std::isnan(second.real))
    chosen.slack.radius = unbounded;
  else if (!areOrderedSurely(first, second))
    chosen.slack.radius = std::max(first.slack.radius, second.slack.radius);
  return chosen;
}

Number onSettledReals(unsigned op, unsigned type, const Number& first, const Number& second) {
  const auto truth = [&](bool holds) { return integer(holds ? 1 : 0, areOrderedSurely(first, second)); };
  // clang-format off
  switch (op) {
  case MDH_OP_MUL: return multiply(type, first, second);
  case MDH_OP_DIV: return divide(type, first, second);
  case MDH_OP_MIN: return choose(second.real < first.real, first, second);
  case MDH_OP_MAX: return choose(second.real > first.real, first, second);
  case MDH_OP_EQ: return truth(first.real == second.real);
  case MDH_OP_NE: return truth(first.real != second.real);
  case MDH_OP_LT: return truth(first.real < second.real);
  default: return truth(first.real <= second.real);
  }
  // clang-format on
}

Number truncate(unsigned to, const Number& number) {
  const ScalarType& type = scalarTypes[to];
  const double low = std::trunc(number.real - number.slack.radius);
  const double high = std::trunc(number.real + number.slack.radius);
  const double whole = std::trunc(number.real);
  const auto fits = [&](double value) {
    return value >= (type.isSigned ? -type.largest - 1 : 0) && value < type.largest + 1;
  };
  if (!fits(whole))
    return integer(0, false);
  return {.integer = whole < 0 ? static_cast<int64_t>(whole) : static_cast<int64_t>(static_cast<uint64_t>(whole)),
          .slack = {.radius = fits(low) && fits(high) ? std::max(high - whole, whole - low) : unbounded}};
}

template <class Real> double realOf(unsigned type, int64_t value) {
  return type == MDH_U64 ? static_cast<Real>(static_cast<uint64_t>(value)) : static_cast<Real>(value);
}

Number convertInteger(unsigned from, unsigned to, const Number& number) {
  const double radius = number.slack.radius;
  if (scalarTypes[to].isFloat()) {
    const double value = to == MDH_F32 ? realOf<float>(from, number.integer) : realOf<double>(from, number.integer);
    return radius == 0 ? Number{.real = value} : rounded(to, value, radius);
  }
  const double value = realOf<double>(from, number.integer);
  const bool staysInRange =
      std::abs(value) + radius <= scalarTypes[to].largest && (scalarTypes[to].isSigned || value >= radius);
  return {.integer = wrapped(to, static_cast<uint64_t>(number.integer)),
          .slack = {.radius = radius == 0 || staysInRange ? radius : unbounded}};
}

template <class T> T read(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

} // namespace

Number decode(unsigned type, const void* bytes) {
  if (isHalf(type))
    return {.real = valueOfHalf(type, read<uint16_t>(bytes))};
  if (scalarTypes[type].isFloat())
    return {.real = type == MDH_F32 ? read<float>(bytes) : read<double>(bytes)};
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, static_cast<size_t>(scalarTypes[type].size));
  return {.integer = wrapped(type, bits)};
}

Slack encode(unsigned type, const Number& number, void* bytes) {
  Slack slack = number.slack;
  if (type == MDH_F32) {
    const auto value = static_cast<float>(number.real);
    std::memcpy(bytes, &value, sizeof value);
    if (slack.terms != 0)
      slack.radius += std::abs(value - number.real);
  } else if (type == MDH_F64) {
    std::memcpy(bytes, &number.real, sizeof number.real);
  } else {
    std::memcpy(bytes, &number.integer, static_cast<size_t>(scalarTypes[type].size));
  }
  return slack;
}

std::string describe(unsigned type, const Number& number) {
  if (!scalarTypes[type].isFloat())
    return type == MDH_U64 ? std::to_string(static_cast<uint64_t>(number.integer)) : std::to_string(number.integer);
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*g", type == MDH_F64 ? 17 : 1 + (2 * scalarTypes[type].size), number.real);
  return text.data();
}

double distance(unsigned type, const Number& first, const Number& second) {
  if (!scalarTypes[type].isFloat()) {
    const uint64_t difference = static_cast<uint64_t>(first.integer) - static_cast<uint64_t>(second.integer);
    return static_cast<double>(isLess(type, first.integer, second.integer) ? -difference : difference);
  }
  if (std::isnan(first.real) || std::isnan(second.real))
    return std::isnan(first.real) && std::isnan(second.real) ? 0 : unbounded;
  return first.real == second.real ? 0 : std::abs(first.real - second.real);
}

Number settled(unsigned type, const Number& number) {
  const auto [radius, magnitude, terms] = number.slack;
  if (terms == 0)
    return number;
  // The device or the loop rounds each addition, and so did we, in double.
  const double roundoff = (scalarTypes[type].epsilon + scalarTypes[MDH_F64].epsilon) / 2;
  double spread = radius + ((terms - 1) * roundoff * (magnitude + radius));
  if (isHalf(type)) // Its terms are floats, so even a subnormal sum rounds.
    spread += terms * scalarTypes[type].tiniest;
  return rounded(type, number.real, magnitude + spread < scalarTypes[type].largest ? spread : unbounded);
}

// Tensor cores truncate where they add, which errs as much as two roundings (Fasi, Higham, Mikaitis and Pranesh 2021).
Number asMatrixTerm(unsigned kind, const Number& product) {
  constexpr double tf32Error = 0x1p-10 + 0x1p-22; // Of two factors with 11 bits.
  if (isSurelyNan(product))
    return product;
  const double size = std::abs(product.real);
  const double radius = product.slack.radius + (kind == MDH_TF32_TERM ? tf32Error * (size + product.slack.radius) : 0);
  return {.real = product.real, .slack = {.radius = radius, .magnitude = size, .terms = 2}};
}

Number rounded(unsigned type, double value, double spread) {
  const ScalarType& facts = scalarTypes[type];
  const double radius = spread + (facts.epsilon * (std::abs(value) + spread)) + facts.tiniest;
  return {.real = roundedTo(type, value),
          .slack = {.radius = std::abs(value) + radius < facts.largest ? radius : unbounded}};
}

Number operate(unsigned op, unsigned type, const Number& first, const Number& second) {
  if (!scalarTypes[type].isFloat())
    return onIntegers(op, type, first, second);
  if (op == MDH_OP_ADD || op == MDH_OP_SUB)
    return add(first, second, op == MDH_OP_ADD ? first.real + second.real : first.real - second.real);
  if (op == MDH_OP_NEG)
    return {.real = -first.real, .slack = first.slack};
  return onSettledReals(op, type, settled(type, first), settled(type, second));
}

Number convert(unsigned from, unsigned to, const Number& number) {
  if (to == MDH_BOOL)
    return operate(MDH_OP_NE, from, number, {});
  if (!scalarTypes[from].isFloat())
    return convertInteger(from, to, number);
  const Number real = settled(from, number);
  if (!scalarTypes[to].isFloat())
    return truncate(to, real);
  // A sum of double terms into a float may round each term or not, so narrowing always has slack.
  return scalarTypes[to].size >= scalarTypes[from].size ? real : rounded(to, real.real, real.slack.radius);
}

Number reinterpret(unsigned from, unsigned to, const Number& number) {
  if (isHalf(from) || isHalf(to))
    return isHalf(to) ? halfOfBits(to, number) : bitsOfHalf(from, number);
  uint64_t bits = 0;
  const bool isSure = encode(from, number, &bits).isExact() && !std::isnan(number.real);
  Number result = decode(to, &bits);
  result.slack.radius = isSure ? 0 : unbounded;
  return result;
}

} // namespace mdh::runtime
