// Draws scalar functions in which no floating-point operation rounds.
#pragma once

#include "ir/stmt.h"
#include "tests/property/random.h"

#include <limits>

namespace mdh::property {

/// An expression that gives a whole number, and a bound on its magnitude.
struct Value {
  ir::Expr expr;
  double bound = std::numeric_limits<double>::infinity();

  ir::Scalar scalar() const { return expr.type().scalar; }
};

Value constant(ir::Scalar scalar, int value);
Value bounded(const Value& value); ///< Clamped if it may exceed `largestTerm`.
Value convert(ir::Scalar to, const Value& value);
Value apply(ir::Op op, const Value& lhs, const Value& rhs); ///< In the type of `lhs`.

class ValueDrawer {
public:
  /// `leaves` are loads, parameters and counters of any type. Statements that a value needs go into `block`.
  ValueDrawer(Random& random, std::vector<Value> leaves, ir::Block& block)
      : random_(random), leaves_(std::move(leaves)), block_(block) {}

  Value leaf(ir::Scalar scalar);
  ir::Expr condition();
  /// Up to `steps` further operations on the value. Some are statements: branches, loops and private arrays.
  Value elaborate(Value value, int steps);

private:
  Value onIntegers(const Value& value);
  Value onFloats(const Value& value);
  Value named(const Value& value);
  Value throughBranch(const Value& value);
  Value throughCountedLoop(const Value& value);
  Value throughOpenLoop(const Value& value);
  Value throughPrivateArray(const Value& value);
  ir::Expr smallInteger(ir::Scalar scalar); ///< From 0 to 3, depending on the data.

  Random& random_;
  std::vector<Value> leaves_;
  ir::Block& block_;
};

} // namespace mdh::property
