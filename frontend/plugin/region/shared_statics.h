// A function and its copy must use the same static variables. C cannot say that, so the plugin mends the copy's AST.
#pragma once

namespace clang {
class FunctionDecl;
} // namespace clang

namespace mdh::frontend {

/// If the function is a copy, makes it name the static variables of the original. Must come before code generation.
void shareStatics(const clang::FunctionDecl& function);

} // namespace mdh::frontend
