// The expressions in ranges and constraints, and their values.
#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <span>
#include <vector>

namespace mdh::tuner::atf {

/// Holds every 64-bit integer and every double. A text is its position in a table. NaN is the result of a division by
/// zero or an overflow, and spreads.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

enum class Type : std::uint8_t { Integer, Real, Text };

enum class Operator : std::uint8_t {
  Constant,
  Parameter,
  Select,
  Or,
  And,
  BitOr,
  BitXor,
  BitAnd,
  Equal,
  Unequal,
  Less,
  LessEqual,
  ShiftLeft,
  ShiftRight,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Min,
  Max,
  Power,
  Abs,
  Log2,
  Sqrt,
  Floor,
  Ceil,
  Convert,
};

struct Expression {
  Operator op = Operator::Constant;
  Type type = Type::Integer;
  Number constant = 0;
  std::size_t parameter = 0; ///< Its position among the parameters.
  std::vector<Expression> operands = {};
  std::size_t depth = 1;
};

/// As in C, with 64-bit integers and doubles.
Number evaluate(const Expression& expression, std::span<const Number> parameters);
bool holds(const Expression& condition, std::span<const Number> parameters);
void addParametersOf(const Expression& expression, std::set<std::size_t>& parameters);

} // namespace mdh::tuner::atf
