// Users' operators. Each is associative without rounding, and most show a swapped, lost or made-up operand.
#pragma once

#include "tests/property/nest_builder.h"

#include <functional>

namespace mdh::property {

struct DrawnOperator {
  using Tuple = std::vector<ir::Expr>;

  ir::Operator user;
  std::vector<Data> data; ///< For each member, the values that it may start with.
  /// Makes a term of such values, where most of them would soon make the result forget what came before.
  std::function<Tuple(const Tuple&)> termOf = [](const Tuple& members) { return members; };
  bool takesAnyValue = false; ///< And not only those of `data`.
};

/// With `needsTargets`, all members have types that memory holds.
DrawnOperator drawOperator(NestBuilder& builder, bool needsTargets);

} // namespace mdh::property
