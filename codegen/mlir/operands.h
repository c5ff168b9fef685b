// The operands of a Linalg operation. An indexing map may hold no run-time value, so offsets and steps go into a
// strided view of the array instead.
#pragma once

#include "codegen/mlir/stages.h"
#include "ir/polynomial.h"

namespace mdh::codegen::mlir {

/// An element whose position is affine in a stage's dimensions.
struct Operand {
  Expr element;
  Expr offset = {};
  std::vector<ir::Polynomial> strides = {};  ///< For each dimension, in elements; zero if it does not move.
  std::vector<std::size_t> order = {};       ///< The dimensions that move it, as they stand in its subscripts.
  std::vector<std::size_t> subscriptOf = {}; ///< For each dimension, the first subscript that has it.

  const Buffer& buffer() const { return element.as<ir::Load>()->buffer; }
  bool moves(std::size_t dimension) const { return !strides[dimension].isZero(); }
};

struct StageOperands {
  std::vector<Operand> inputs, outputs;
  /// Why some store is no output. MLIR takes an operation to write only those, so the stage must then be plain loops.
  std::string obstacle;
};

/// Leaves out an element that the data choose, that need not exist at every point, or that the body may also reach in
/// another way.
StageOperands operandsOf(const Stage& stage, const std::vector<Expr>& homes);

struct View {
  struct Axis {
    Expr size, stride;
    std::vector<std::pair<std::size_t, std::int64_t>> terms = {}; ///< Of its index: dimensions and their factors.
  };
  Buffer buffer; ///< None where only the shape matters.
  Expr offset;
  std::vector<Axis> axes = {};
};

View::Axis axisAlong(std::size_t dimension, const Operand& operand, const Stage& stage);
/// One axis for a window that slides. None unless the two share a subscript, and step in whole parts of one stride.
std::optional<View::Axis> slidingAxis(std::size_t position, std::size_t window, const Operand& operand,
                                      const Stage& stage);
/// In the order of the subscripts.
View viewOf(const Operand& operand, const Stage& stage, bool isInput);
View shapeOf(const std::vector<std::size_t>& dimensions, const Stage& stage);

} // namespace mdh::codegen::mlir
