// Draws statements in which neighbouring points go separate ways: nested branches, loops and exits.
#pragma once

#include "tests/property/values.h"

#include <functional>

namespace mdh::property {

class ControlFlowDrawer {
public:
  /// `lookUp` gives an element of a table for an `Index` from 0 to `tableEntries` - 1; any other would be a fault.
  ControlFlowDrawer(Random& random, std::vector<Value> leaves, std::function<Value(const ir::Expr&)> lookUp)
      : random_(random), leaves_(std::move(leaves)), lookUp_(std::move(lookUp)) {}

  static constexpr int tableEntries = 72;

  /// Appends statements to the block, and returns the variables that they change.
  std::vector<Value> draw(ir::Scalar scalar, ir::Block& block);
  /// A loop of up to 40 trips over a run of the table, which only combines terms into `target`.
  ir::Stmt drawReduction(const ir::Expr& target);

private:
  ir::Expr condition();
  ir::Expr below(int powerOfTwo); ///< An `I32` from zero on.
  ir::Stmt declare(ir::Scalar scalar);
  ir::Stmt assignment();
  ir::Block sequence(int depth);
  ir::Stmt scope(const std::function<ir::Block()>& fill);
  ir::Block whileLoop(int depth);
  ir::Stmt countedLoop(int depth);
  ir::Block guardedAccess();

  Random& random_;
  std::vector<Value> leaves_;
  std::function<Value(const ir::Expr&)> lookUp_;
  std::vector<ir::Var> variables_;
  std::vector<ir::Label> labels_;
};

} // namespace mdh::property
