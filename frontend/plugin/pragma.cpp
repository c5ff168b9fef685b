#include "frontend/plugin/pragma.h"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

#include <map>
#include <utility>

namespace mdh::frontend {
namespace {

/// Clang builds the handlers itself, and gives them no way to find the plugin's other objects.
std::map<const clang::Preprocessor*, PragmaListener::Callback>& listeners() {
  thread_local std::map<const clang::Preprocessor*, PragmaListener::Callback> map;
  return map;
}

/// Lexes one token, which is not expanded if it is one of `keywords`.
clang::Token lexExcept(clang::Preprocessor& preprocessor, std::span<const std::string_view> keywords) {
  std::vector<clang::IdentifierInfo*> hidden;
  for (const std::string_view keyword : keywords)
    if (clang::IdentifierInfo* identifier = preprocessor.getIdentifierInfo(keyword); identifier->hasMacroDefinition())
      hidden.push_back(identifier);
  for (clang::IdentifierInfo* identifier : hidden)
    identifier->setHasMacroDefinition(false);
  clang::Token token{};
  preprocessor.Lex(token);
  for (clang::IdentifierInfo* identifier : hidden)
    identifier->setHasMacroDefinition(true);
  return token;
}

DirectiveToken plainToken(const clang::Preprocessor& preprocessor, const clang::Token& token) {
  DirectiveToken plain{"", false, token.hasLeadingSpace(), token.getLocation()};
  if (token.isAnnotation()) {
    plain.text = "_Pragma";
  } else if (const char* punctuator = clang::tok::getPunctuatorSpelling(token.getKind())) {
    plain.text = punctuator;
  } else {
    plain.isWord = token.getIdentifierInfo() != nullptr;
    plain.text = plain.isWord ? token.getIdentifierInfo()->getName().str() : preprocessor.getSpelling(token);
  }
  return plain;
}

Pragma lexPragma(clang::Preprocessor& preprocessor, clang::SourceLocation location) {
  Pragma pragma{location, location};
  KeywordTracker tracker;
  for (;;) {
    const clang::Token token = lexExcept(preprocessor, tracker.keywords());
    if (token.isOneOf(clang::tok::eod, clang::tok::eof)) {
      pragma.end = token.getLocation();
      return pragma;
    }
    if (token.is(clang::tok::comment)) // Under -CC.
      continue;
    pragma.tokens.push_back(token);
    pragma.plainTokens.push_back(plainToken(preprocessor, token));
    tracker.advance(pragma.plainTokens.back().text);
  }
}

clang::Token makeToken(clang::tok::TokenKind kind, clang::SourceLocation location) {
  clang::Token token{};
  token.startToken();
  token.setKind(kind);
  token.setLocation(location);
  return token;
}

class Handler : public clang::PragmaHandler {
public:
  Handler() : PragmaHandler("mdh") {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& name) override {
    Pragma pragma = lexPragma(preprocessor, introducer.Loc);
    pragma.nameEnd = name.getEndLoc();
    if (const auto listener = listeners().find(&preprocessor); listener != listeners().end())
      listener->second(std::move(pragma));
    else if (preprocessor.isPreprocessedOutput())
      print(preprocessor, pragma);
  }

private:
  /// -E prints the pragmas that have no handler, with the right line markers but with their macros unexpanded. So the
  /// expanded directive runs once more, as a `_Pragma`, while this handler stands aside.
  void print(clang::Preprocessor& preprocessor, const Pragma& pragma) {
    std::string text = "mdh";
    for (const DirectiveToken& token : pragma.plainTokens)
      text += " " + token.text;
    clang::Token keyword = makeToken(clang::tok::identifier, pragma.location);
    keyword.setIdentifierInfo(preprocessor.getIdentifierInfo("_Pragma"));
    clang::Token literal = makeToken(clang::tok::string_literal, pragma.location);
    preprocessor.CreateString('"' + clang::Lexer::Stringify(text) + '"', literal);
    clang::Token last = makeToken(clang::tok::semi, pragma.location);

    preprocessor.RemovePragmaHandler(this);
    enterTokens(preprocessor,
                {keyword, makeToken(clang::tok::l_paren, pragma.location), literal,
                 makeToken(clang::tok::r_paren, pragma.location), last},
                /*expand=*/true);
    do
      preprocessor.Lex(last);
    while (!last.isOneOf(clang::tok::semi, clang::tok::eof));
    preprocessor.AddPragmaHandler(this);
  }
};

const clang::PragmaHandlerRegistry::Add<Handler> registration("mdh", "marks a loop nest for mdh");

} // namespace

PragmaListener::PragmaListener(const clang::Preprocessor& preprocessor, Callback callback)
    : preprocessor_(&preprocessor) {
  listeners()[preprocessor_] = std::move(callback);
}

PragmaListener::~PragmaListener() { listeners().erase(preprocessor_); }

void enterTokens(clang::Preprocessor& preprocessor, const std::vector<clang::Token>& tokens, bool expand) {
  auto owned = std::make_unique<clang::Token[]>(tokens.size()); // NOLINT(*-avoid-c-arrays): Clang asks for one.
  std::ranges::copy(tokens, owned.get());
  preprocessor.EnterTokenStream(std::move(owned), tokens.size(), !expand, /*IsReinject=*/false);
}

} // namespace mdh::frontend
