// The functions of <math.h> that a scalar function may call.
#pragma once

#include <span>
#include <string_view>

namespace mdh::ir {

/// All operands and the result have one floating-point type, except that `ldexp` takes an `I32` second operand.
/// OpenCL C and CUDA have each of these under its C name.
struct MathFunction {
  std::string_view name; ///< The spelling for `double`, such as "exp".
  int arity = 1;
  float (*onFloats)(float, float, float) = nullptr; ///< The host's version; it ignores spare operands.
  double (*onDoubles)(double, double, double) = nullptr;
};

std::span<const MathFunction> mathFunctions();
const MathFunction* findMathFunction(std::string_view name); ///< Null if there is none.

} // namespace mdh::ir
