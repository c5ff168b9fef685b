// The functions of <math.h> that generated code computes on whole vectors, and the text that defines them.
#pragma once

#include "codegen/print/text.h"
#include "ir/stmt.h"

#include <optional>
#include <set>
#include <utility>

namespace mdh::codegen {

/// Whether the expression is a call on vectors that `mdh_math1` or `mdh_math2` can spell.
bool isVectorMath(const ir::Expr& expr);
/// The exponent of a call of `pow` on vectors, if it is the constant 2, 3 or 4 that `mdh_small_power` takes.
std::optional<int> smallExponentOf(const ir::Expr& expr);

/// Gives one source file the definitions that its kernels need, each once.
class VectorMath {
public:
  void defineFor(const ir::Block& body, Text& out);

private:
  std::set<std::pair<const char*, ir::Scalar>> defined_;
};

} // namespace mdh::codegen
