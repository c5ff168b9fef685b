// The functions of <math.h> that generated code computes on whole vectors, and the text that defines them.
#pragma once

#include "codegen/print/text.h"
#include "ir/stmt.h"

#include <optional>
#include <set>
#include <utility>

namespace mdh::codegen {

/// Which calls of one kernel take the preludes' functions, and not the library's.
class OwnMath {
public:
  OwnMath() = default;
  explicit OwnMath(const ir::Block& body);

  /// Calls on vectors, and scalar calls of an inexact function that the kernel also calls on vectors.
  bool serves(const ir::Expr& expr) const;

private:
  std::set<std::pair<std::string_view, ir::Scalar>> approximated_;
};

/// The exponent in a call of `pow`, if it is the constant 2, 3 or 4 that `mdh_small_power` takes.
std::optional<int> smallExponentOf(const ir::Expr& call);

/// Gives one source file the definitions that its kernels need, each once.
class MathDefinitions {
public:
  void defineFor(const ir::Block& body, Text& out);

private:
  std::set<std::pair<std::string, ir::Scalar>> defined_;
};

} // namespace mdh::codegen
