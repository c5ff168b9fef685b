// How MLIR spells types, constants, names and single operations.
#pragma once

#include "ir/expr.h"

#include <set>
#include <string>

namespace mdh::codegen::mlir {

std::string typeName(ir::Type type); ///< Integers have no sign.
std::string literalOf(const ir::Expr& constant);
std::string stringOf(std::string_view text);
std::string symbolOf(std::string_view name); ///< With its `@`.

/// What stands before the operands, such as `arith.cmpi slt,`. Not for the operations that take several in MLIR.
std::string operationFor(ir::Op op, ir::Scalar operand);
/// Empty if the bits stay as they are. Not to `Bool`.
std::string conversionFor(ir::Scalar from, ir::Scalar to);
/// Empty if MLIR has none, and the C library must serve.
std::string operationFor(const ir::MathFunction& function);

/// Hands out each name once.
class UniqueNames {
public:
  std::string claim(const std::string& wanted);

private:
  std::set<std::string> taken_;
};

} // namespace mdh::codegen::mlir
