// A function and its copy must use the same static variables. C cannot say that, so the plugin mends the copy's AST.
#pragma once

#include <vector>

namespace clang {
class FunctionDecl;
class Stmt;
class VarDecl;
} // namespace clang

namespace mdh::frontend {

/// In the order of the text.
std::vector<const clang::VarDecl*> staticsIn(const clang::Stmt& top);
/// Those that a second copy could not stand in for: they may change, or their addresses may be compared.
std::vector<const clang::VarDecl*> uniqueStaticsIn(const clang::Stmt& top);

/// If the function is a copy, makes it name the static variables of the original. Must come before code generation.
void shareStatics(const clang::FunctionDecl& function);

} // namespace mdh::frontend
