#include "ir/nest.h"

#include "ir/arithmetic.h"
#include "ir/support.h"

#include <array>
#include <limits>

namespace mdh::ir {

std::string_view spellingOf(Combine op) {
  constexpr std::array<std::string_view, 11> spellings{"+", "*", "min", "max", "fmin", "fmax",
                                                       "&", "|", "^",   "&&",  "||"};
  return spellings[static_cast<std::size_t>(op)];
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
  }
  MDH_FAIL("unknown combine operator");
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
  }
  MDH_FAIL("unknown combine operator");
}

} // namespace mdh::ir
