// Gives the C expressions in a directive their meaning, with Clang's own parser.
#pragma once

#include "frontend/directive.h"
#include "frontend/plugin/placement.h"
#include "frontend/plugin/pragma.h"

#include <optional>

namespace clang {
class Sema;
} // namespace clang

namespace mdh::frontend {

/// Call it from `HandleTopLevelDecl` for `function`: the parser is then between two declarations, and sees no later
/// global. It resets Clang's count of errors. Without a result, `diagnostics` has gained an error.
std::optional<Directive> resolveDirective(clang::Sema& sema, clang::FunctionDecl& function, const Pragma& pragma,
                                          const DirectiveSyntax& syntax, const std::vector<Local>& locals,
                                          const Placement& placement, Diagnostics& diagnostics);

} // namespace mdh::frontend
