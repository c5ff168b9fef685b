#include "frontend/directive_parser.h"

#include "frontend/directive.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <numeric>
#include <utility>

namespace mdh::frontend {
namespace {

constexpr auto clauseWords = std::to_array<std::string_view>({"name", "independent", "bounds", "private", "region"});
constexpr auto operatorWords = std::to_array<std::string_view>({"min", "max", "scan"});

std::string_view closerOf(std::string_view text) {
  if (text == "(")
    return ")";
  return text == "[" ? "]" : "";
}

bool isCloser(std::string_view text) { return text == ")" || text == "]"; }

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({row[at] + 1, row[at - 1] + 1, replaced}));
    }
  }
  return row.back();
}

/// Each function returns false once it has reported an error.
class Parser {
public:
  Parser(std::span<const DirectiveToken> tokens, clang::SourceLocation end, Diagnostics& diagnostics)
      : tokens_(tokens), end_(end), diagnostics_(diagnostics) {}

  std::optional<DirectiveSyntax> run() {
    if (accept("region")) {
      syntax_.isRegion = true;
      return atEnd() || fail(Message::RegionWithClause, {found()}) ? std::optional(syntax_) : std::nullopt;
    }
    if (!checkBrackets() || (accept("(") && !parseSlots()))
      return std::nullopt;
    while (!atEnd())
      if (!parseClause())
        return std::nullopt;
    return std::move(syntax_);
  }

private:
  bool atEnd() const { return at_ == tokens_.size(); }
  bool sees(std::string_view text, std::size_t ahead = 0) const {
    return at_ + ahead < tokens_.size() && tokens_[at_ + ahead].text == text;
  }
  bool seesAny(std::initializer_list<std::string_view> texts) const {
    return std::ranges::any_of(texts, [&](std::string_view text) { return sees(text); });
  }
  bool seesWord() const { return !atEnd() && tokens_[at_].isWord; }
  clang::SourceLocation here() const { return atEnd() ? end_ : tokens_[at_].location; }
  std::string found() const { return atEnd() ? "the end of the line" : "'" + tokens_[at_].text + "'"; }

  bool accept(std::string_view text) {
    const bool matches = sees(text);
    at_ += matches ? 1 : 0;
    return matches;
  }
  bool fail(Message message, std::vector<std::string> arguments = {}, std::vector<FixIt> fixIts = {}) {
    diagnostics_.push_back({message, here(), std::move(arguments), std::move(fixIts)});
    return false;
  }
  /// A token from a macro stays, since the macro may have other uses.
  std::vector<FixIt> replaceToken(std::string_view text) const {
    if (here().isMacroID())
      return {};
    return {{clang::CharSourceRange::getTokenRange(here()), std::string(text)}};
  }
  bool expected(const std::string& what) { return fail(Message::DirectiveExpected, {what, found()}); }
  bool expect(const std::string& text) { return accept(text) || expected("'" + text + "'"); }

  /// Comes first, so that a missing bracket is named as such, and the rest may rely on `partners_`.
  bool checkBrackets() {
    partners_.resize(tokens_.size());
    std::vector<std::size_t> open;
    for (; !atEnd(); ++at_) {
      const std::string& text = tokens_[at_].text;
      if (!closerOf(text).empty()) {
        open.push_back(at_);
      } else if (text == "{" || text == "}" || (isCloser(text) && open.empty())) {
        return expected(open.empty() ? "a clause" : "a slot or an expression without braces");
      } else if (isCloser(text)) {
        if (const std::string closer{closerOf(tokens_[open.back()].text)}; closer != text)
          return expected("'" + closer + "'");
        partners_[open.back()] = at_;
        partners_[at_] = open.back();
        open.pop_back();
      }
    }
    at_ = open.empty() ? 0 : open.back();
    return open.empty() ||
           fail(Message::DirectiveUnclosed, {tokens_[at_].text, std::string(closerOf(tokens_[at_].text))});
  }

  void skipTokenOrGroup() { at_ = (seesAny({"(", "["}) ? partners_[at_] : at_) + 1; }

  /// Only called within brackets, so it stops before the end.
  bool parseExpression(TokenRange& range) {
    range.begin = at_;
    while (!seesAny({",", ";", ")"}))
      skipTokenOrGroup();
    range.end = at_;
    if (range.end - range.begin <= maxExpressionTokens)
      return true;
    at_ = range.begin;
    return fail(Message::DirectiveLongExpression, {std::to_string(maxExpressionTokens)});
  }

  bool parseSlots() {
    std::vector<DirectiveSyntax::Slot> slots;
    do {
      DirectiveSyntax::Slot& slot = slots.emplace_back(DirectiveSyntax::Slot{here(), at_});
      if (!parseSlot(slot))
        return false;
      slot.end = at_;
    } while (accept(","));
    syntax_.slots = std::move(slots);
    return expect(")");
  }

  bool parseSlot(DirectiveSyntax::Slot& slot) {
    if (sees("++") && (sees(",", 1) || sees(")", 1)))
      return accept("++");
    if (seesAny({",", ")"}))
      return true;
    do {
      if (!parseCombine(slot.combines.emplace_back()))
        return false;
    } while (accept(";"));
    return true;
  }

  bool parseCombine(DirectiveSyntax::Combine& combine) {
    const std::size_t start = at_;
    combine.isScan = sees("scan") && sees("(", 1);
    at_ += combine.isScan ? 2 : 0;
    if (!parseOperator(combine.op) || (combine.isScan && !expect(")")))
      return false;
    if (accept(":") && !seesAny({",", ";", ")"}))
      return parseExpression(combine.target);
    const std::string written = spellingOf(tokens_, {start, at_});
    at_ = start;
    return fail(Message::DirectiveMissingTarget, {written});
  }

  bool parseOperator(std::size_t& op) {
    if (sees("++"))
      return fail(Message::DirectiveConcatenationAlone);
    if (sees("-"))
      return fail(Message::DirectiveSubtraction, {}, replaceToken("+"));
    if (!seesWord() && !isBuiltInOperator(tokens_[at_].text))
      return fail(Message::DirectiveBadOperator, {found()});
    op = at_++;
    return true;
  }

  bool parseClause() {
    if ((sees("name") && syntax_.name) || (sees("independent") && syntax_.independent))
      return fail(Message::DirectiveRepeatedClause, {tokens_[at_].text});
    if (accept("name"))
      return parseName();
    if (accept("bounds"))
      return parseSections("bounds", syntax_.bounds);
    if (accept("private"))
      return parseSections("private", syntax_.privates);
    if (accept("independent")) {
      syntax_.independent = true;
      return true;
    }
    return seesWord() ? refuseClause(tokens_[at_].text) : expected("a clause");
  }

  bool refuseClause(const std::string& word) {
    // `region` is a word only at the start.
    for (const std::string_view clause : std::span(clauseWords).first(clauseWords.size() - (at_ == 0 ? 0 : 1)))
      if (editDistance(word, clause) <= (clause.size() + 2) / 3)
        return fail(Message::DirectiveMisspeltClause, {word, std::string(clause)}, replaceToken(clause));
    return fail(Message::DirectiveUnknownClause, {word});
  }

  bool parseName() {
    if (!expect("("))
      return false;
    if (!seesWord())
      return expected("an identifier");
    syntax_.name = at_++;
    return expect(")");
  }

  bool parseSections(const std::string& clause, std::vector<DirectiveSyntax::Section>& sections) {
    if (!expect("("))
      return false;
    do {
      TokenRange whole;
      if (!parseExpression(whole))
        return false;
      const std::optional<DirectiveSyntax::Section> section = splitSection(whole);
      at_ = section ? whole.end : whole.begin;
      if (!section)
        return fail(Message::DirectiveBadSection, {clause});
      sections.push_back(*section);
    } while (accept(","));
    return expect(")");
  }

  /// The section's colon is the first one in its last brackets that belongs to no `?`.
  std::optional<DirectiveSyntax::Section> splitSection(TokenRange whole) {
    const std::size_t close = whole.end - 1;
    if (whole.begin == whole.end || tokens_[close].text != "]")
      return std::nullopt;
    const std::size_t open = partners_[close];
    int questions = 0;
    for (at_ = open + 1; at_ < close; skipTokenOrGroup()) {
      questions += sees("?") ? 1 : 0;
      if (sees(":") && questions-- == 0)
        break;
    }
    if (open == whole.begin || at_ == open + 1 || at_ + 1 >= close)
      return std::nullopt;
    return DirectiveSyntax::Section{{whole.begin, open}, {open + 1, at_}, {at_ + 1, close}};
  }

  std::span<const DirectiveToken> tokens_;
  clang::SourceLocation end_;
  Diagnostics& diagnostics_;
  std::vector<std::size_t> partners_; ///< For each bracket, the position of the matching one.
  std::size_t at_ = 0;
  DirectiveSyntax syntax_;
};

} // namespace

std::optional<DirectiveSyntax> parseDirective(std::span<const DirectiveToken> tokens, clang::SourceLocation end,
                                              Diagnostics& diagnostics) {
  return Parser(tokens, end, diagnostics).run();
}

std::string spellingOf(std::span<const DirectiveToken> tokens, TokenRange range) {
  std::string text;
  for (const DirectiveToken& token : tokens.subspan(range.begin, range.end - range.begin))
    text += (token.followsSpace && !text.empty() ? " " : "") + token.text;
  return text;
}

std::span<const std::string_view> KeywordTracker::keywords() const {
  if (depth_ == 0)
    return clauseWords;
  return std::span(operatorWords).first(atOperator_ ? operatorWords.size() : 0);
}

void KeywordTracker::advance(std::string_view text) {
  const bool opensOperator = text == "(" && (atStart_ || afterScan_);
  afterScan_ = atOperator_ && text == "scan";
  depth_ += (closerOf(text).empty() ? 0 : 1) - (isCloser(text) ? 1 : 0);
  inSlots_ = depth_ > 0 && (inSlots_ || atStart_);
  atOperator_ = opensOperator || (inSlots_ && depth_ == 1 && (text == "," || text == ";"));
  atStart_ = false;
}

} // namespace mdh::frontend
