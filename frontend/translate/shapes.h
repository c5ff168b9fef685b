// From C types to the shapes by which MDH_VERIFY names elements.
#pragma once

#include "ir/shape.h"

#include <clang/AST/Type.h>

#include <span>

namespace mdh::frontend {

/// `rowSizes` are the parameters that size the variable-length arrays in the type, as in `analysis::Root`.
ir::Shape shapeOfObject(const clang::ASTContext& context, std::string name, clang::QualType type,
                        std::span<const ir::Expr> rowSizes);
ir::Shape shapeOfPointee(const clang::ASTContext& context, std::string name, clang::QualType pointee,
                         std::span<const ir::Expr> rowSizes);

} // namespace mdh::frontend
