// Short spellings for the index arithmetic of which schedules and kernels are made.
#pragma once

#include "codegen/schedule/ordering.h"
#include "ir/stmt.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace mdh::codegen {

using ir::Block;
using ir::Buffer;
using ir::Expr;
using ir::Var;

inline Expr number(std::int64_t value) { return ir::indexConstant(value); }
inline bool isNumber(const Expr& expr, std::int64_t value) { return ir::asInteger(expr) == value; }
inline Var indexVar(std::string name) { return ir::makeVar(std::move(name), ir::Scalar::Index); }

inline Expr divideUp(const Expr& value, const Expr& divisor) {
  return isNumber(divisor, 1) ? value : (value + (divisor - number(1))) / divisor;
}
inline Expr roundUp(const Expr& value, const Expr& unit) { return divideUp(value, unit) * unit; }
/// The lower limit wins where the two cross.
inline Expr clamp(const Expr& value, const Expr& lowest, const Expr& highest) {
  return maxOf(minOf(value, highest), lowest);
}
inline Expr isSet(const Expr& flag) { return notEqual(flag, number(0)); }
inline Expr isMultiple(const Expr& value, const Expr& unit) { return equal(value % unit, number(0)); }

inline Expr productOf(const std::vector<Expr>& factors) {
  Expr product = number(1);
  for (const Expr& factor : factors)
    product = product * factor;
  return product;
}

/// The digits of `value` < the product of `radices`, most significant first.
inline std::vector<Expr> digitsOf(const Expr& value, const std::vector<Expr>& radices) {
  std::vector<Expr> digits(radices.size(), number(0));
  Expr rest = value;
  for (std::size_t place = radices.size(); place-- > 0;) {
    if (isNumber(radices[place], 1))
      continue;
    digits[place] = place == 0 ? rest : rest % radices[place];
    rest = rest / radices[place];
  }
  return digits;
}

/// Gives `value` a name at the end of `block`, unless it is as short as one.
inline Expr named(Block& block, std::string name, const Expr& value) {
  if (value.as<ir::Constant>() || value.as<Var>())
    return value;
  Var variable = ir::makeVar(std::move(name), value.type());
  block.emplace_back(ir::Let{variable, value});
  return variable;
}

/// An `If`, or only the side that a constant condition takes.
inline Block branch(const Expr& condition, Block then, Block otherwise = {}) {
  if (auto known = ir::asInteger(condition))
    return *known ? std::move(then) : std::move(otherwise);
  return {ir::If{condition, std::move(then), std::move(otherwise)}};
}

inline ir::For countTo(const Var& counter, const Expr& count, Block body, bool unrolled) {
  return {counter, number(0), count, number(1), std::move(body), unrolled};
}

} // namespace mdh::codegen
