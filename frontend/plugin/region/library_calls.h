// What the functions of the C library, and the compiler's built-in ones, do with the program's memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace clang {
class CallExpr;
class FunctionDecl;
} // namespace clang

namespace mdh::frontend {

/// Its name without `__builtin_`. Empty if the function is the user's own.
std::string libraryNameOf(const clang::FunctionDecl& function);

/// The statements that must come directly before the call, with its arguments in variables named by `argumentName`.
/// Empty if it touches nothing that a nest could; absent if that is not known.
std::optional<std::string> hooksForLibraryCall(const clang::CallExpr& call);
std::string argumentName(std::size_t position);

} // namespace mdh::frontend
