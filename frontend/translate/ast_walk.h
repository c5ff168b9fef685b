// Visiting and printing Clang's statements, and finding what they assign.
#pragma once

#include <clang/AST/Expr.h>

#include <functional>
#include <string>

namespace mdh::frontend {

/// Visits in the order of the text, and enters the statements for which `visit` returns true.
void walk(const clang::Stmt& top, const std::function<bool(const clang::Stmt&)>& visit);

/// The lvalue of an assignment, `++` or `--`, without parentheses. Null for other statements.
const clang::Expr* assignedBy(const clang::Stmt& stmt);

/// The variable that an lvalue is, or is a member of. Null if there is none.
const clang::VarDecl* variableOf(const clang::Expr* expr);

/// With its macros expanded, and without parentheses around it.
std::string printed(const clang::Expr& expr, const clang::ASTContext& context);

} // namespace mdh::frontend
