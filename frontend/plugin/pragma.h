// Reads `#pragma mdh` lines from a preprocessor, and keeps them in the output of -E.
#pragma once

#include "frontend/directive_parser.h"

#include <clang/Lex/Token.h>

#include <functional>
#include <vector>

namespace clang {
class Preprocessor;
} // namespace clang

namespace mdh::frontend {

struct Pragma {
  clang::SourceLocation location, end;
  clang::SourceLocation nameEnd = {}; ///< Behind `mdh`.
  /// The tokens after `mdh`, with macros expanded, in both forms.
  std::vector<clang::Token> tokens = {};
  std::vector<DirectiveToken> plainTokens = {};
};

/// While it lives, `callback` gets each directive of one preprocessor, before the next token is lexed.
class PragmaListener {
public:
  using Callback = std::function<void(Pragma)>;

  PragmaListener(const clang::Preprocessor& preprocessor, Callback callback);
  ~PragmaListener();
  PragmaListener(const PragmaListener&) = delete;
  PragmaListener& operator=(const PragmaListener&) = delete;

private:
  const clang::Preprocessor* preprocessor_;
};

/// Makes `tokens` the next ones. Macros among them expand only if asked for.
void enterTokens(clang::Preprocessor& preprocessor, const std::vector<clang::Token>& tokens, bool expand = false);

} // namespace mdh::frontend
