// The parts of a statement that the host evaluates, and the nests among them.
#pragma once

#include "frontend/translate.h"

#include <clang/AST/Stmt.h>

#include <functional>
#include <map>

namespace mdh::frontend {

struct PlacedNest {
  std::size_t number = 0;
  const Translation* translation = nullptr;
};
using NestsByLoop = std::map<const clang::Stmt*, PlacedNest>;

/// Unlike Clang's children, these have the sizes in any variably modified type and the body of an OpenMP directive,
/// and nothing that is never evaluated at run time.
std::vector<const clang::Stmt*> evaluatedPartsOf(const clang::Stmt& stmt);
std::vector<const clang::Stmt*> sizesIn(clang::QualType type);

/// Visits in the order of the text, and enters the statements for which `visit` returns true. Unlike `walk`, it enters
/// the body of an OpenMP directive.
void walkAll(const clang::Stmt& top, const std::function<bool(const clang::Stmt&)>& visit);

/// Those that a statement declares, in the order of the text.
std::vector<const clang::VarDecl*> variablesIn(const clang::Stmt& top);

} // namespace mdh::frontend
