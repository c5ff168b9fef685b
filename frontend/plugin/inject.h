// Adds generated code to the real parse.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <string>

namespace clang {
class ASTConsumer;
class ASTContext;
class Preprocessor;
} // namespace clang

namespace mdh::frontend {

/// Makes C text the parser's next tokens. No macro touches it and it draws no warning; a debugger shows it on
/// the line of `directive`.
void injectText(clang::Preprocessor& preprocessor, const std::string& text, clang::SourceLocation directive);

/// Hands `consumer` a file-scope `asm`.
void injectAssembly(clang::ASTContext& context, clang::ASTConsumer& consumer, const std::string& assembly,
                    clang::SourceLocation location);

} // namespace mdh::frontend
