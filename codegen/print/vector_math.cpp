// Each family of functions is a prelude that serves both float and double: `$name` in it stands for `mdh_float_name` or
// `mdh_double_name`, and `$or(a, b)` is `a` for float and `b` for double.
#include "codegen/print/vector_math.h"

#include "ir/math_functions.h"
#include "ir/walk.h"

#include <algorithm>
#include <array>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::string_view calls =
#include "embedded/math_calls.inc"
    ;
constexpr std::string_view basics =
#include "embedded/math_basics.inc"
    ;
constexpr std::string_view floatFits =
#include "embedded/math_float.inc"
    ;
constexpr std::string_view doubleFits =
#include "embedded/math_double.inc"
    ;
constexpr std::string_view exponentials =
#include "embedded/math_exp.inc"
    ;
constexpr std::string_view logarithms =
#include "embedded/math_log.inc"
    ;
constexpr std::string_view powers =
#include "embedded/math_pow.inc"
    ;
constexpr std::string_view errorFunctions =
#include "embedded/math_erf.inc"
    ;
constexpr std::string_view angles =
#include "embedded/math_trig.inc"
    ;

/// The preludes that define a call's function, each after those it uses. Empty if there are none.
std::vector<std::string_view> preludesFor(const Expr& expr) {
  if (!expr.as<Call>() || !expr.type().isVector)
    return {};
  struct Family {
    std::vector<std::string_view> functions, preludes;
  };
  const std::string_view fits = expr.type().scalar == Scalar::F32 ? floatFits : doubleFits;
  const auto families = std::to_array<Family>({
      {{"sqrt", "fabs", "copysign", "fmin", "fmax", "fdim", "floor", "ceil", "trunc", "round", "rint"}, {basics}},
      {{"exp", "exp2", "expm1", "sinh", "cosh", "tanh"}, {basics, fits, exponentials}},
      {{"log", "log2", "log10", "log1p", "asinh", "acosh", "atanh"}, {basics, fits, logarithms}},
      {{"pow", "cbrt", "hypot"}, {basics, fits, exponentials, logarithms, powers}},
      {{"erf", "erfc"}, {basics, fits, exponentials, errorFunctions}},
      {{"sin", "cos", "tan", "asin", "acos", "atan", "atan2"}, {basics, fits, angles}},
  });
  for (const Family& family : families)
    if (std::ranges::count(family.functions, expr.as<Call>()->function->name) > 0)
      return family.preludes;
  return {};
}

std::string instantiated(std::string_view prelude, Scalar scalar) {
  const bool isFloat = scalar == Scalar::F32;
  std::string text = isFloat ? "\n#ifdef MDH_MATH\n" : "\n#if defined(MDH_MATH) && !defined(MDH_NO_DOUBLE)\n";
  for (const char letter : prelude)
    if (letter == '$')
      text += isFloat ? "mdh_float_" : "mdh_double_";
    else
      text += letter;
  return text + "#endif\n";
}

} // namespace

bool isVectorMath(const Expr& expr) { return !preludesFor(expr).empty(); }

std::optional<int> smallExponentOf(const Expr& expr) {
  if (expr.as<Call>()->function->name != "pow")
    return std::nullopt;
  const Expr& exponent = expr.operand(1);
  const auto* primitive = exponent.as<Primitive>();
  const auto* constant = primitive && *primitive == Primitive::Splat ? exponent.operand(0).as<Constant>() : nullptr;
  for (const int small : {2, 3, 4})
    if (constant && constant->real == small)
      return small;
  return std::nullopt;
}

void VectorMath::defineFor(const Block& body, Text& out) {
  forEachNode(body, [&](const Expr& node) {
    for (const std::string_view prelude : preludesFor(node)) {
      if (defined_.empty())
        out.verbatim(calls);
      if (defined_.emplace(prelude.data(), node.type().scalar).second)
        out.verbatim(instantiated(prelude, node.type().scalar));
    }
  });
}

} // namespace mdh::codegen
