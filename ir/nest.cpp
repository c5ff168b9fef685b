#include "ir/nest.h"

#include "ir/arithmetic.h"
#include "ir/support.h"
#include "ir/walk.h"

#include <array>
#include <limits>

namespace mdh::ir {

std::string_view spellingOf(Combine op) {
  constexpr std::array<std::string_view, 11> spellings{"+", "*", "min", "max", "fmin", "fmax",
                                                       "&", "|", "^",   "&&",  "||"};
  return spellings.at(static_cast<std::size_t>(op));
}

Expr identityOf(Combine op, Scalar scalar) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (op) {
  case Combine::Add:
    return isFloat(scalar) ? realConstant(scalar, -0.0) : zeroOf(scalar);
  case Combine::Mul:
  case Combine::All:
    return cast(scalar, boolConstant(true));
  case Combine::Min:
  case Combine::MinNumber:
    return isFloat(scalar) ? realConstant(scalar, infinity) : intConstant(scalar, highestOf(scalar));
  case Combine::Max:
  case Combine::MaxNumber:
    return isFloat(scalar) ? realConstant(scalar, -infinity) : intConstant(scalar, lowestOf(scalar));
  case Combine::And:
    return intConstant(scalar, -1);
  case Combine::Or:
  case Combine::Xor:
  case Combine::Any:
    return zeroOf(scalar);
  case Combine::User:
    break;
  }
  MDH_FAIL("not a built-in operator");
}

Expr combine(Combine op, const Expr& sofar, const Expr& term) {
  switch (op) {
  case Combine::Add:
    return sofar + term;
  case Combine::Mul:
    return sofar * term;
  case Combine::Min:
  case Combine::MinNumber:
    return minOf(sofar, term);
  case Combine::Max:
  case Combine::MaxNumber:
    return maxOf(sofar, term);
  case Combine::And:
    return both(sofar, term);
  case Combine::Or:
    return either(sofar, term);
  case Combine::Xor:
    return binary(Op::Xor, sofar, term);
  case Combine::All:
    return cast(sofar.type().scalar, both(cast(Scalar::Bool, sofar), cast(Scalar::Bool, term)));
  case Combine::Any:
    return cast(sofar.type().scalar, either(cast(Scalar::Bool, sofar), cast(Scalar::Bool, term)));
  case Combine::User:
    break;
  }
  MDH_FAIL("not a built-in operator");
}

Expr combineAsWritten(Combine op, const Expr& sofar, const Expr& term) {
  if (replacesNan(op) && isFloat(sofar.type().scalar))
    return call(*findMathFunction(spellingOf(op)), {sofar, term});
  return combine(op, sofar, term);
}

std::vector<Expr> Operator::apply(const std::vector<Expr>& first, const std::vector<Expr>& second, Block& code) const {
  Block whole;
  for (std::size_t at = 0; at < values.size(); ++at)
    append(whole, {Let{left[at], first[at]}, Let{right[at], second[at]}});
  append(whole, block);
  std::vector<Expr> results;
  for (const Expr& value : values) {
    const Var result = makeVar(name, value.type());
    whole.emplace_back(Let{result, value});
    results.emplace_back(result);
  }
  Substitution names;
  append(code, instantiate(whole, names));
  for (Expr& result : results)
    result = substitute(result, names);
  return results;
}

Block Operator::code() const {
  Block whole = block;
  for (const Expr& value : values)
    whole.emplace_back(Let{makeVar(name, value.type()), value});
  return whole;
}

std::vector<Var> Accumulator::components() const {
  std::vector<Var> all{var};
  all.insert(all.end(), followers.begin(), followers.end());
  return all;
}

std::vector<Element> Accumulator::targets() const {
  if (!target)
    return {};
  std::vector<Element> all{*target};
  all.insert(all.end(), followerTargets.begin(), followerTargets.end());
  return all;
}

} // namespace mdh::ir
