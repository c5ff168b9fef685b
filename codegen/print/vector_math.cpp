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
  if (!expr.as<Call>())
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

OwnMath::OwnMath(const Block& body) {
  forEachNode(body, [&](const Expr& node) {
    if (node.type().isVector && preludesFor(node).size() > 1) // The exact functions need only the basics.
      approximated_.emplace(node.as<Call>()->function->name, node.type().scalar);
  });
}

bool OwnMath::serves(const Expr& expr) const {
  if (expr.type().isVector)
    return !preludesFor(expr).empty();
  return expr.as<Call>() && approximated_.contains({expr.as<Call>()->function->name, expr.type().scalar});
}

std::optional<int> smallExponentOf(const Expr& call) {
  if (call.as<Call>()->function->name != "pow")
    return std::nullopt;
  const Expr& exponent = call.operand(1);
  const auto* primitive = exponent.as<Primitive>();
  const auto* constant = (primitive && *primitive == Primitive::Splat ? exponent.operand(0) : exponent).as<Constant>();
  for (const int small : {2, 3, 4})
    if (constant && constant->real == small)
      return small;
  return std::nullopt;
}

void MathDefinitions::defineFor(const Block& body, Text& out) {
  const OwnMath own(body);
  forEachNode(body, [&](const Expr& node) {
    if (!own.serves(node))
      return;
    const Scalar scalar = node.type().scalar;
    const auto define = [&](std::string_view text) {
      if (defined_.empty())
        out.verbatim(calls);
      if (defined_.emplace(text, scalar).second)
        out.verbatim(instantiated(text, scalar));
    };
    std::ranges::for_each(preludesFor(node), define);
    if (!node.type().isVector)
      define("MDH_SCALAR_MATH" + std::to_string(node.operands().size()) +
             (scalar == Scalar::F32 ? "(float, " : "(double, ") + std::string(node.as<Call>()->function->name) + ")\n");
  });
}

} // namespace mdh::codegen
