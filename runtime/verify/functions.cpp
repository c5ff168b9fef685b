// The functions of <math.h> on numbers with slack. Each is evaluated at the ends of its operands' ranges.
#include "runtime/verify/number.h"

#include <algorithm>
#include <cmath>

namespace mdh::runtime {

struct Function {
  enum class Course : uint8_t {
    Monotonic, ///< In each operand or its magnitude, so the ends give the extremes.
    Gentle,    ///< No slope exceeds 1.
    Rough,     ///< It has poles or jumps, so the ends tell something only where they lie close together.
  };
  std::string_view name;
  double (*evaluate)(double, double);
  Course course;
  double ulps;
};

namespace {

using enum Function::Course;

/// OpenCL's full profile allows its worst functions 16 ulps. As many again are for the C library.
constexpr double inexact = 32;

template <double (*Unary)(double)> double ofFirst(double x, double /*spare*/) { return Unary(x); }

double scale(double x, double exponent) { return std::ldexp(x, static_cast<int>(std::clamp(exponent, -1e5, 1e5))); }

/// `lgamma` writes a global.
double logOfGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

constexpr auto functions = std::to_array<Function>({
    {"exp", ofFirst<exp>, Monotonic, inexact},
    {"exp2", ofFirst<exp2>, Monotonic, inexact},
    {"expm1", ofFirst<expm1>, Monotonic, inexact},
    {"log", ofFirst<log>, Monotonic, inexact},
    {"log2", ofFirst<log2>, Monotonic, inexact},
    {"log10", ofFirst<log10>, Monotonic, inexact},
    {"log1p", ofFirst<log1p>, Monotonic, inexact},
    {"logb", ofFirst<logb>, Rough, 0},
    {"sqrt", ofFirst<sqrt>, Monotonic, 0},
    {"cbrt", ofFirst<cbrt>, Monotonic, inexact},
    {"sin", ofFirst<sin>, Gentle, inexact},
    {"cos", ofFirst<cos>, Gentle, inexact},
    {"tan", ofFirst<tan>, Rough, inexact},
    {"asin", ofFirst<asin>, Monotonic, inexact},
    {"acos", ofFirst<acos>, Monotonic, inexact},
    {"atan", ofFirst<atan>, Monotonic, inexact},
    {"sinh", ofFirst<sinh>, Monotonic, inexact},
    {"cosh", ofFirst<cosh>, Monotonic, inexact},
    {"tanh", ofFirst<tanh>, Monotonic, inexact},
    {"asinh", ofFirst<asinh>, Monotonic, inexact},
    {"acosh", ofFirst<acosh>, Monotonic, inexact},
    {"atanh", ofFirst<atanh>, Monotonic, inexact},
    {"erf", ofFirst<erf>, Monotonic, inexact},
    {"erfc", ofFirst<erfc>, Monotonic, inexact},
    {"tgamma", ofFirst<tgamma>, Rough, inexact},
    {"lgamma", ofFirst<logOfGamma>, Rough, unbounded}, // OpenCL promises nothing.
    {"fabs", ofFirst<fabs>, Gentle, 0},
    {"floor", ofFirst<floor>, Monotonic, 0},
    {"ceil", ofFirst<ceil>, Monotonic, 0},
    {"trunc", ofFirst<trunc>, Monotonic, 0},
    {"round", ofFirst<round>, Monotonic, 0},
    {"rint", ofFirst<rint>, Monotonic, 0},
    {"pow", pow, Rough, inexact},
    {"hypot", hypot, Gentle, inexact},
    {"atan2", atan2, Rough, inexact},
    {"fmod", fmod, Rough, 0},
    {"remainder", remainder, Rough, 0},
    {"fmin", fmin, Monotonic, 0},
    {"fmax", fmax, Monotonic, 0},
    {"fdim", fdim, Gentle, 1},
    {"copysign", copysign, Rough, 0},
    {"nextafter", nextafter, Monotonic, 2},
    {"ldexp", scale, Monotonic, 0},
});

std::array<double, 2> endsOf(const Number& number) {
  const double radius = number.slack.radius;
  if (radius == 0)
    return {number.real, number.real};
  return {std::nextafter(number.real - radius, -unbounded), std::nextafter(number.real + radius, unbounded)};
}

double spreadOf(const Function& function, double value, const Number& first, const Number& second) {
  const double radii = first.slack.radius + second.slack.radius;
  if (radii == 0 || radii == unbounded || function.course == Gentle)
    return radii;
  double spread = 0;
  for (const double x : endsOf(first))
    for (const double y : endsOf(second)) {
      const double change = std::abs(function.evaluate(x, y) - value);
      if (std::isnan(change))
        return unbounded;
      spread = std::max(spread, change);
    }
  if (function.course == Monotonic)
    return spread;
  const auto isNarrow = [](const Number& one) { return 4 * one.slack.radius <= std::min(std::abs(one.real), 1.0); };
  return isNarrow(first) && isNarrow(second) && 4 * spread <= std::abs(value) ? 2 * spread : unbounded;
}

} // namespace

const Function* findFunction(std::string_view name) {
  for (const Function& function : functions)
    if (function.name == name)
      return &function;
  return nullptr;
}

Number call(const Function& function, unsigned type, const Number& first, const Number& second) {
  const Number x = settled(type, first);
  const Number y = settled(type, second);
  const double value = function.evaluate(x.real, y.real);
  const double spread = spreadOf(function, value, x, y);
  if (spread == 0 && (function.ulps == 0 || std::isnan(value)))
    return {.real = rounded(type, value, 0).real};
  const double ulp = (scalarTypes[type].epsilon * (std::abs(value) + spread)) + scalarTypes[type].tiniest;
  return rounded(type, value, spread + (function.ulps * ulp));
}

} // namespace mdh::runtime
