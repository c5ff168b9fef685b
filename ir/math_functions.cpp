#include "ir/math_functions.h"

#include "ir/half.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace mdh::ir {
namespace {

template <float (*OnFloat)(float), double (*OnDouble)(double)>
constexpr MathFunction unaryFunction(std::string_view name) {
  return {name, 1, [](float x, float, float) { return OnFloat(x); },
          [](double x, double, double) { return OnDouble(x); }};
}

template <float (*OnFloats)(float, float), double (*OnDoubles)(double, double)>
constexpr MathFunction binaryFunction(std::string_view name) {
  return {name, 2, [](float x, float y, float) { return OnFloats(x, y); },
          [](double x, double y, double) { return OnDoubles(x, y); }};
}

template <class Real> Real scaleByPowerOfTwo(Real x, Real exponent, Real /*spare*/) {
  // The exponent arrives rounded, perhaps to 2^31. Every finite number has overflowed or vanished long before the
  // limit.
  constexpr Real limit = 1 << 16;
  return std::ldexp(x, static_cast<int>(std::clamp(exponent, -limit, limit)));
}

constexpr std::array functions{
    unaryFunction<expf, exp>("exp"),
    unaryFunction<exp2f, exp2>("exp2"),
    unaryFunction<expm1f, expm1>("expm1"),
    unaryFunction<logf, log>("log"),
    unaryFunction<log2f, log2>("log2"),
    unaryFunction<log10f, log10>("log10"),
    unaryFunction<log1pf, log1p>("log1p"),
    unaryFunction<logbf, logb>("logb"),
    unaryFunction<sqrtf, sqrt>("sqrt"),
    unaryFunction<cbrtf, cbrt>("cbrt"),
    unaryFunction<sinf, sin>("sin"),
    unaryFunction<cosf, cos>("cos"),
    unaryFunction<tanf, tan>("tan"),
    unaryFunction<asinf, asin>("asin"),
    unaryFunction<acosf, acos>("acos"),
    unaryFunction<atanf, atan>("atan"),
    unaryFunction<sinhf, sinh>("sinh"),
    unaryFunction<coshf, cosh>("cosh"),
    unaryFunction<tanhf, tanh>("tanh"),
    unaryFunction<asinhf, asinh>("asinh"),
    unaryFunction<acoshf, acosh>("acosh"),
    unaryFunction<atanhf, atanh>("atanh"),
    unaryFunction<erff, erf>("erf"),
    unaryFunction<erfcf, erfc>("erfc"),
    unaryFunction<tgammaf, tgamma>("tgamma"),
    unaryFunction<lgammaf, lgamma>("lgamma"),
    unaryFunction<fabsf, fabs>("fabs"),
    unaryFunction<floorf, floor>("floor"),
    unaryFunction<ceilf, ceil>("ceil"),
    unaryFunction<truncf, trunc>("trunc"),
    unaryFunction<roundf, round>("round"),
    unaryFunction<rintf, rint>("rint"),
    binaryFunction<powf, pow>("pow"),
    binaryFunction<hypotf, hypot>("hypot"),
    binaryFunction<atan2f, atan2>("atan2"),
    binaryFunction<fmodf, fmod>("fmod"),
    binaryFunction<remainderf, remainder>("remainder"),
    binaryFunction<fminf, fmin>("fmin"),
    binaryFunction<fmaxf, fmax>("fmax"),
    binaryFunction<fdimf, fdim>("fdim"),
    binaryFunction<copysignf, copysign>("copysign"),
    binaryFunction<nextafterf, nextafter>("nextafter"),
    MathFunction{"ldexp", 2, scaleByPowerOfTwo<float>, scaleByPowerOfTwo<double>},
    MathFunction{"fma", 3, fmaf, fma},
    // These change the type, so they have no versions of this form.
    MathFunction{halfValueName},
    MathFunction{halfBitsName},
    MathFunction{bfloatValueName},
    MathFunction{bfloatBitsName},
};

} // namespace

std::span<const MathFunction> mathFunctions() { return functions; }

const MathFunction* findMathFunction(std::string_view name) {
  for (const MathFunction& function : functions)
    if (function.name == name)
      return &function;
  return nullptr;
}

} // namespace mdh::ir
