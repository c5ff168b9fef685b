#include "frontend/fusion/guards.h"

#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

void Guards::learn(const Nest& member) {
  for (const Var& parameter : member.parameters) {
    const auto namesake = std::ranges::find_if(parameters_, [&](const Var& known) {
      return known->name == parameter->name && known->type == parameter->type;
    });
    if (namesake == parameters_.end())
      parameters_.push_back(parameter);
    else
      guesses_[parameter] = *namesake;
  }
  for (const Stmt& stmt : member.setup)
    if (const auto* let = stmt.as<Let>()) {
      const bool isExtent = let->value.is(Op::Max) && asInteger(let->value.operand(1)) == 0;
      guesses_[let->var] = substitute(isExtent ? let->value.operand(0) : let->value, guesses_);
    }
}

void Guards::require(const Expr& condition, std::string_view reason) {
  const auto isKnown = [&](const Stmt& stmt) {
    return stmt.as<Require>() && stmt.as<Require>()->condition == condition;
  };
  if (!condition || asInteger(condition) == 1 || std::ranges::any_of(statements_, isKnown))
    return;
  mayHold_ = mayHold_ && asInteger(condition) != 0;
  statements_.emplace_back(Require{condition, std::string(reason)});
}

void Guards::requireEqual(const Expr& lhs, const Expr& rhs, std::string_view reason) {
  mayHold_ = mayHold_ && guess(lhs - rhs).value_or(0) == 0;
  if (!Polynomial(lhs - rhs).isZero())
    require(equal(lhs, rhs), reason);
}

void Guards::requireAtMost(const Expr& lhs, const Expr& rhs, std::string_view reason) {
  mayHold_ = mayHold_ && guess(lhs - rhs).value_or(0) <= 0;
  if (Polynomial(lhs - rhs).asConstant().value_or(1) > 0)
    require(lessEqual(lhs, rhs), reason);
}

Expr Guards::name(const std::string& name, const Expr& value) {
  if (value.as<Constant>())
    return value;
  const Var variable = makeVar(name, value.type());
  statements_.emplace_back(Let{variable, value});
  return variable;
}

std::optional<std::int64_t> Guards::guess(const Expr& expr) const {
  return Polynomial(substitute(expr, guesses_)).asConstant();
}

} // namespace mdh::fusion
