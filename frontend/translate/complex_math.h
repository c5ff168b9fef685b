// Complex arithmetic and <complex.h> on pairs of reals. Annex G's infinities are not kept, but branch cuts are.
#pragma once

#include "ir/stmt.h"

#include <optional>
#include <string_view>

namespace mdh::frontend {

/// Both parts have one type. Without `imaginary` it is a real number, which C does not widen to a complex operand.
struct Complex {
  ir::Expr real;
  ir::Expr imaginary = {};
};

/// What a formula uses twice gets a name, by a `Let` at the end of the block.
class ComplexMath {
public:
  explicit ComplexMath(ir::Block& out) : out_(out) {}

  /// At least one operand of these is complex.
  static Complex sum(const Complex& lhs, const Complex& rhs);
  static Complex difference(const Complex& lhs, const Complex& rhs);
  static ir::Expr areEqual(const Complex& lhs, const Complex& rhs);
  Complex product(const Complex& lhs, const Complex& rhs);
  Complex quotient(const Complex& lhs, const Complex& rhs);
  Complex power(const Complex& base, const Complex& exponent);

  /// The functions of one operand, by their names for `double`.
  static bool isFunction(std::string_view name);
  Complex call(std::string_view name, const Complex& operand);

private:
  using Function = Complex (ComplexMath::*)(const Complex&);
  /// `f(z)`, or `f` with the parts of its operand and result exchanged, which turns sinh into sin.
  struct Entry {
    std::string_view name;
    Function function;
    bool isMirrored = false;
  };
  static std::optional<Entry> find(std::string_view name);

  ir::Expr named(const ir::Expr& value, const char* name);
  Complex named(const Complex& value);
  ir::Expr largestPartOf(const Complex& z);
  Complex quotientOfFloats(const Complex& lhs, const Complex& rhs);
  Complex quotientOfDoubles(const Complex& lhs, const Complex& rhs);
  Complex hyperbolic(const Complex& z, bool isSine);
  ir::Expr asinhOfProducts(const ir::Expr& a, const ir::Expr& b, const ir::Expr& c, const ir::Expr& d);

  // Their operands have names.
  Complex projection(const Complex& z);
  Complex exp(const Complex& z);
  Complex log(const Complex& z);
  Complex sqrt(const Complex& z);
  Complex sinh(const Complex& z);
  Complex cosh(const Complex& z);
  Complex cos(const Complex& z);
  Complex tanh(const Complex& z);
  Complex asin(const Complex& z);
  Complex acos(const Complex& z);
  Complex acosh(const Complex& z);
  Complex atanh(const Complex& z);

  ir::Block& out_;
};

} // namespace mdh::frontend
