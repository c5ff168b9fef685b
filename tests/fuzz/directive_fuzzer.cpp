// Any line of tokens either gives a syntax whose ranges keep the promises of directive_parser.h, or gives one error
// that stands at a token and has all the arguments of its text.
#include "frontend/directive_parser.h"
#include "ir/support.h"

#include <algorithm>
#include <cctype>
#include <cstdint>

namespace mdh::frontend {
namespace {

using Tokens = std::vector<DirectiveToken>;

/// Zero is no location.
clang::SourceLocation locationOf(std::size_t position) {
  return clang::SourceLocation::getFromRawEncoding(position + 1);
}

bool isWordLetter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80; }

std::size_t tokenLength(std::string_view text) {
  if (isWordLetter(text.front()))
    return std::ranges::find_if_not(text, isWordLetter) - text.begin();
  for (const std::string_view sign : {"++", "--", "&&", "||", "->", "::", "+=", "<<"})
    if (text.starts_with(sign))
      return sign.size();
  return 1;
}

/// Stands in for Clang's lexer, which would slow each run a hundredfold.
Tokens tokensOf(std::string_view text) {
  Tokens tokens;
  for (bool followsSpace = false; !text.empty();) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t length = tokenLength(text);
    if (std::isspace(first) == 0)
      tokens.push_back({.text = std::string(text.substr(0, length)),
                        .isWord = isWordLetter(first) && std::isdigit(first) == 0,
                        .followsSpace = followsSpace,
                        .location = locationOf(tokens.size())});
    followsSpace = std::isspace(first) != 0;
    text.remove_prefix(length);
  }
  return tokens;
}

void checkRange(const Tokens& tokens, TokenRange range) {
  MDH_CHECK(range.begin < range.end && range.end <= tokens.size(), "a range is empty, or leaves the line");
  MDH_CHECK(range.end - range.begin <= maxExpressionTokens, "a range is too long");
  std::vector<std::string> closers;
  for (std::size_t at = range.begin; at < range.end; ++at) {
    const std::string& text = tokens[at].text;
    if (text == "(" || text == "[") {
      closers.emplace_back(text == "(" ? ")" : "]");
    } else if (text == ")" || text == "]") {
      MDH_CHECK(!closers.empty() && closers.back() == text, "a stray bracket in ", spellingOf(tokens, range));
      closers.pop_back();
    }
  }
  MDH_CHECK(closers.empty(), "an open bracket in ", spellingOf(tokens, range));
  MDH_CHECK(!spellingOf(tokens, range).empty(), "a range has no spelling");
}

void checkSyntax(const Tokens& tokens, const DirectiveSyntax& syntax) {
  for (const DirectiveSyntax::Slot& slot : syntax.slots.value_or(std::vector<DirectiveSyntax::Slot>()))
    for (const DirectiveSyntax::Combine& combine : slot.combines) {
      MDH_CHECK(combine.op < combine.target.begin, "an operator follows its target");
      checkRange(tokens, combine.target);
    }
  MDH_CHECK(!syntax.name || tokens.at(*syntax.name).isWord, "a name is no word");
  for (const auto* sections : {&syntax.bounds, &syntax.privates})
    for (const DirectiveSyntax::Section& section : *sections)
      for (const TokenRange range : {section.pointer, section.first, section.count})
        checkRange(tokens, range);
}

void checkDiagnostic(const Diagnostic& diagnostic, clang::SourceLocation end) {
  MDH_CHECK(diagnostic.location.isValid() && diagnostic.location <= end, "a message outside the line");
  const std::string missing = '%' + std::to_string(diagnostic.arguments.size());
  MDH_CHECK(textOf(diagnostic.message).find(missing) == std::string_view::npos, "too few arguments for ",
            textOf(diagnostic.message));
}

void check(std::string_view text) {
  const Tokens tokens = tokensOf(text);
  KeywordTracker tracker;
  for (const DirectiveToken& token : tokens) {
    MDH_CHECK(std::ranges::none_of(tracker.keywords(), &std::string_view::empty), "an empty keyword");
    tracker.advance(token.text);
  }

  Diagnostics diagnostics;
  const clang::SourceLocation end = locationOf(tokens.size());
  const std::optional<DirectiveSyntax> syntax = parseDirective(tokens, end, diagnostics);
  const auto errors = std::ranges::count_if(
      diagnostics, [](const Diagnostic& one) { return severityOf(one.message) == Severity::Error; });
  MDH_CHECK(errors == (syntax ? 0 : 1), errors, " errors, ", syntax ? "with" : "without", " a result");
  for (const Diagnostic& diagnostic : diagnostics)
    checkDiagnostic(diagnostic, end);
  if (syntax)
    checkSyntax(tokens, *syntax);
}

} // namespace
} // namespace mdh::frontend

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mdh::frontend::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
