// Statements in which hooks cannot follow all memory. Each runs as it stands, once the host has all data.
#pragma once

#include "frontend/diagnostics.h"
#include "frontend/plugin/region/tokens.h"
#include "frontend/plugin/region/variables.h"

namespace mdh::frontend {

/// Each has the remark that says why. No jump from within `top` enters one.
std::map<const clang::Stmt*, Diagnostic> findUnhookedStatements(const clang::Stmt& top, const Tokens& tokens,
                                                                const SharedVariables& shared,
                                                                const NestsByLoop& nests);

/// The `goto` and `switch` statements in `top`, each with a label that it may go to.
std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> jumpsIn(const clang::Stmt& top);

} // namespace mdh::frontend
