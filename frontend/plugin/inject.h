// Adds generated code to the real parse.
#pragma once

#include <clang/Basic/SourceLocation.h>

#include <span>
#include <string>
#include <vector>

namespace clang {
class ASTConsumer;
class ASTContext;
class Preprocessor;
class Token;
} // namespace clang

namespace mdh::frontend {

/// Makes C text the parser's next tokens. No macro touches it and it draws no warning; a debugger shows it on
/// the line of `directive`.
void injectText(clang::Preprocessor& preprocessor, const std::string& text, clang::SourceLocation directive);

struct Macro {
  std::string name;                    ///< Starts with `__mdh_`.
  std::vector<std::string> parameters; ///< None for one without parentheses. The last may be "...".
  std::string body;
  std::string comment = {};
};

/// Of all macros, only these expand in injected lines.
void defineMacro(clang::Preprocessor& preprocessor, const Macro& macro);

struct SourceLine {
  std::string file;
  unsigned number = 0;
  std::string text;
};

/// Like `injectText`, for a copy of the user's code: a debugger shows each line as the user's, and `_Pragma` works.
void injectLines(clang::Preprocessor& preprocessor, std::span<const SourceLine> lines, clang::SourceLocation directive);

/// For the token watcher, which has just got the end of the file: puts the lines in front of that.
void injectLinesAtEnd(clang::Preprocessor& preprocessor, std::span<const SourceLine> lines, const clang::Token& end);

/// Hands `consumer` a file-scope `asm`.
void injectAssembly(clang::ASTContext& context, clang::ASTConsumer& consumer, const std::string& assembly,
                    clang::SourceLocation location);

} // namespace mdh::frontend
