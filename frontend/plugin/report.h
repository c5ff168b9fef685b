// Hands our messages to Clang's diagnostics.
#pragma once

#include "frontend/diagnostics.h"

#include <clang/Basic/Diagnostic.h>

namespace clang {
class Preprocessor;
} // namespace clang

namespace mdh::frontend {

clang::DiagnosticBuilder startReport(clang::DiagnosticsEngine& engine, clang::DiagnosticIDs::Level level,
                                     clang::SourceLocation location, std::string_view format);

void report(clang::DiagnosticsEngine& engine, const Diagnostic& diagnostic);

/// The text that Clang would print for messages about this preprocessor's input.
std::string render(const clang::Preprocessor& preprocessor, const clang::DiagnosticOptions& options,
                   const Diagnostics& diagnostics);

} // namespace mdh::frontend
