#include "codegen/tuner/atf/expression.h"

#include "ir/support.h"

#include <algorithm>
#include <cmath>

namespace mdh::tuner::atf {
namespace {

using enum Operator;

constexpr Number invalid = std::numeric_limits<Number>::quiet_NaN();

std::int64_t integer(Number value) { return static_cast<std::int64_t>(value); }

Number fitted(Number value, Type type) {
  if (type == Type::Real)
    return std::abs(value) <= std::numeric_limits<double>::max() ? static_cast<double>(value) : invalid;
  return value >= -0x1p63L && value < 0x1p63L ? value : invalid;
}

Number quotientOf(Number lhs, Number rhs, Type type) {
  if (rhs == 0)
    return invalid;
  if (type == Type::Real || rhs == -1) // The processor traps where the lowest integer is divided by -1.
    return lhs / rhs;
  const std::int64_t truncated = integer(lhs) / integer(rhs);
  return truncated;
}

Number applyUnary(Operator op, Type type, Number value) {
  switch (op) {
  case Abs:
    return std::abs(value);
  case Log2:
    return std::log2(value);
  case Sqrt:
    return std::sqrt(value);
  case Floor:
    return std::floor(value);
  case Ceil:
    return std::ceil(value);
  default:
    return type == Type::Integer ? std::trunc(value) : value;
  }
}

Number applyBinary(Operator op, Type type, Number lhs, Number rhs) {
  switch (op) {
  case BitOr:
    return integer(lhs) | integer(rhs);
  case BitXor:
    return integer(lhs) ^ integer(rhs);
  case BitAnd:
    return integer(lhs) & integer(rhs);
  case Equal:
    return lhs == rhs;
  case Unequal:
    return lhs != rhs;
  case Less:
    return lhs < rhs;
  case LessEqual:
    return lhs <= rhs;
  case ShiftLeft:
    return rhs < 0 || rhs > 63 ? invalid : std::ldexp(lhs, static_cast<int>(rhs));
  case ShiftRight:
    return rhs < 0 || rhs > 63 ? invalid : integer(lhs) >> integer(rhs);
  case Add:
    return lhs + rhs;
  case Subtract:
    return lhs - rhs;
  case Multiply:
    return lhs * rhs;
  case Divide:
    return quotientOf(lhs, rhs, type);
  case Remainder:
    return rhs == 0 ? invalid : rhs == -1 ? 0 : integer(lhs) % integer(rhs);
  case Min:
    return std::min(lhs, rhs);
  case Max:
    return std::max(lhs, rhs);
  case Power:
    return type == Type::Real ? std::pow(lhs, rhs) : rhs < 0 ? invalid : std::round(std::pow(lhs, rhs));
  default:
    MDH_FAIL("not a binary operator");
  }
}

} // namespace

Number evaluate(const Expression& expression, std::span<const Number> parameters) {
  const Operator op = expression.op;
  if (op == Constant || op == Parameter)
    return op == Constant ? expression.constant : parameters[expression.parameter];
  const std::vector<Expression>& operands = expression.operands;
  const Number first = evaluate(operands[0], parameters);
  if (std::isnan(first))
    return invalid;
  if (operands.size() == 1)
    return fitted(applyUnary(op, expression.type, first), expression.type);
  if (op == Select)
    return evaluate(operands[first != 0 ? 1 : 2], parameters);
  if (op == (first != 0 ? Or : And))
    return first != 0;
  const Number second = evaluate(operands[1], parameters);
  if (std::isnan(second))
    return invalid;
  return op == Or || op == And ? second != 0 : fitted(applyBinary(op, expression.type, first, second), expression.type);
}

bool holds(const Expression& condition, std::span<const Number> parameters) {
  const Number value = evaluate(condition, parameters);
  return !std::isnan(value) && value != 0;
}

void addParametersOf(const Expression& expression, std::set<std::size_t>& parameters) {
  if (expression.op == Parameter)
    parameters.insert(expression.parameter);
  for (const Expression& operand : expression.operands)
    addParametersOf(operand, parameters);
}

} // namespace mdh::tuner::atf
