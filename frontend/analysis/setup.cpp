#include "frontend/analysis/setup.h"

#include "frontend/analysis/queries.h"

namespace mdh::analysis {

Setup::Setup(const Program& program) {
  for (const Parameter& parameter : program.parameters)
    uniform_.insert(parameter.var);
}

Setup Setup::nested() const {
  Setup inner = *this;
  inner.block_.clear();
  inner.allowsRoughness = nullptr;
  return inner;
}

bool Setup::isUniform(const Expr& expr) const {
  return !anyVariable(expr, [&](const Var& variable) { return !isUniform(variable); }) && isSpeculatable(expr);
}

Expr Setup::name(const Expr& value, const std::string& hint) {
  if (value.as<Constant>() != nullptr || value.as<Var>() != nullptr)
    return value;
  Var& variable = named_[value];
  if (!variable) {
    variable = makeVar(hint, value.type());
    block_.emplace_back(Let{variable, value});
    uniform_.insert(variable);
    definitions_[variable] = value;
  }
  return variable;
}

Expr Setup::definitionOf(const Var& variable) const {
  const auto found = definitions_.find(variable);
  return found == definitions_.end() ? Expr() : found->second;
}

Var Setup::declare(const std::string& name, const Expr& value) {
  Var variable = makeVar(name, value.type());
  block_.emplace_back(Declare{variable, value});
  uniform_.insert(variable);
  return variable;
}

void Setup::require(const Expr& condition, const std::string& reason) {
  if (!isTrue(condition) && required_.insert(condition).second)
    block_.emplace_back(Require{condition, reason});
}

} // namespace mdh::analysis
