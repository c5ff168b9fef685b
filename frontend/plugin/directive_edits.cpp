#include "frontend/plugin/directive_edits.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace mdh::frontend {
namespace {

constexpr llvm::StringRef blanks = " \t";

FixIt replacement(clang::SourceLocation begin, clang::SourceLocation end, std::string text) {
  return {clang::CharSourceRange::getCharRange(begin, end), std::move(text)};
}

clang::SourceLocation advanced(clang::SourceLocation location, std::size_t bytes) {
  return location.getLocWithOffset(static_cast<int>(bytes));
}

std::string textOf(const Slot& slot) {
  std::string text;
  for (const SlotEntry& entry : slot.entries)
    text += (text.empty() ? "" : "; ") + (entry.isScan ? "scan(" + entry.op + ")" : entry.op) + ":" + entry.targetText;
  return text;
}

std::string textOf(const std::vector<Slot>& slots) {
  std::string text = "(";
  for (const Slot& slot : slots)
    text += (&slot == slots.data() ? "" : slot.entries.empty() ? "," : ", ") + textOf(slot);
  return text + ")";
}

} // namespace

llvm::StringRef DirectiveEditor::textBefore(clang::SourceLocation location) const {
  const auto [file, offset] = context_.getSourceManager().getDecomposedLoc(location);
  return context_.getSourceManager().getBufferData(file).take_front(offset);
}

llvm::StringRef DirectiveEditor::textBetween(clang::SourceLocation begin, clang::SourceLocation end) const {
  return textBefore(end).substr(textBefore(begin).size());
}

clang::SourceLocation DirectiveEditor::beforeBlanks(clang::SourceLocation location) const {
  const llvm::StringRef text = textBefore(location);
  return location.getLocWithOffset(-static_cast<int>(text.size() - text.rtrim(blanks).size()));
}

std::optional<llvm::StringRef> DirectiveEditor::indentOf(clang::SourceLocation location) const {
  const llvm::StringRef before = textBefore(beforeBlanks(location));
  if (!before.ends_with("\n") || before.drop_back().rtrim(" \t\r").ends_with("\\"))
    return std::nullopt;
  return textBetween(beforeBlanks(location), location);
}

clang::SourceLocation DirectiveEditor::endOfLine() const {
  return pragma_.end.getLocWithOffset(textBefore(pragma_.end).ends_with("\r") ? -1 : 0);
}

std::string DirectiveEditor::newline() const {
  return *context_.getSourceManager().getCharacterData(endOfLine()) == '\r' ? "\r\n" : "\n";
}

std::optional<std::string> DirectiveEditor::plainTextOf(clang::SourceRange tokens) const {
  const llvm::StringRef text = clang::Lexer::getSourceText(clang::CharSourceRange::getTokenRange(tokens),
                                                           context_.getSourceManager(), context_.getLangOpts());
  if (text.empty() || text.find_first_of("\r\n") != llvm::StringRef::npos)
    return std::nullopt;
  return text.str();
}

bool DirectiveEditor::isEditable() const {
  if (!pragma_.location.isFileID() || !pragma_.end.isFileID())
    return false;
  if (!syntax_.slots)
    return true;
  const auto isPlain = [&](const DirectiveSyntax::Combine& combine) {
    return locationOf(combine.op).isFileID() &&
           plainTextOf({locationOf(combine.target.begin), locationOf(combine.target.end - 1)});
  };
  return locationOf(0).isFileID() && std::ranges::all_of(*syntax_.slots, [&](const DirectiveSyntax::Slot& slot) {
           return slot.location.isFileID() && locationOf(slot.end).isFileID() &&
                  std::ranges::all_of(slot.combines, isPlain);
         });
}

Directive DirectiveEditor::asWritten(Directive directive) const {
  if (!directive.slots || !syntax_.slots)
    return directive;
  for (const auto& [slot, written] : llvm::zip(*directive.slots, *syntax_.slots))
    for (const auto& [entry, combine] : llvm::zip(slot.entries, written.combines))
      entry.targetText = plainTextOf({locationOf(combine.target.begin), locationOf(combine.target.end - 1)})
                             .value_or(entry.targetText);
  return directive;
}

std::optional<std::string> DirectiveEditor::spellingOf(const clang::Expr& expr) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::SourceLocation place = sources.getExpansionLoc(expr.getBeginLoc());
  // A preprocessor line between the two may define a macro that the expression uses.
  if (!pragma_.end.isFileID() || !sources.isWrittenInSameFile(pragma_.end, place) ||
      textBetween(pragma_.end, place).contains('#'))
    return std::nullopt;
  return plainTextOf(expr.getSourceRange());
}

std::vector<FixIt> DirectiveEditor::changeSlots(const Directive& before, const Directive& after) const {
  if (!isEditable() || !syntax_.slots || !before.slots || !after.slots)
    return {};
  const std::vector<DirectiveSyntax::Slot>& written = *syntax_.slots;
  std::vector<FixIt> edits;
  for (const auto& [slot, old, wanted] : llvm::zip(written, *before.slots, *after.slots))
    if (textOf(old) != textOf(wanted))
      edits.push_back(
          replacement(slot.location, std::max(slot.location, beforeBlanks(locationOf(slot.end))), textOf(wanted)));
  if (after.slots->size() < written.size())
    edits.push_back(replacement(locationOf(written[after.slots->size() - 1].end), locationOf(written.back().end), ""));
  return edits;
}

std::vector<FixIt> DirectiveEditor::addClause(const std::string& clause) const {
  if (!isEditable())
    return {};
  const clang::SourceLocation end =
      syntax_.slots ? advanced(locationOf(syntax_.slots->back().end), 1) : pragma_.nameEnd;
  const bool touchesWord = llvm::isAlpha(*context_.getSourceManager().getCharacterData(end));
  return {replacement(end, end, " " + clause + (touchesWord ? " " : ""))};
}

std::vector<FixIt> DirectiveEditor::remove() const {
  if (!isEditable())
    return {};
  if (!indentOf(pragma_.location))
    return {replacement(pragma_.location, endOfLine(), "")};
  // The line goes with the newline before it, since Clang widens a removal by a blank that follows.
  const clang::SourceLocation start = beforeBlanks(pragma_.location);
  return {replacement(start.getLocWithOffset(textBefore(start).ends_with("\r\n") ? -2 : -1), endOfLine(), "")};
}

std::vector<FixIt> DirectiveEditor::copyTo(const clang::Stmt& loop, const Directive& moved) const {
  const clang::SourceLocation start = loop.getBeginLoc();
  if (!isEditable() || !start.isFileID() || !context_.getSourceManager().isWrittenInSameFile(start, pragma_.location))
    return {};
  const clang::SourceLocation rest =
      syntax_.slots ? advanced(locationOf(syntax_.slots->back().end), 1) : pragma_.nameEnd;
  const llvm::StringRef clauses = textBetween(rest, endOfLine());
  const std::string line = "#pragma mdh" + (moved.slots ? " " + textOf(*moved.slots) : "") +
                           (clauses.empty() || blanks.contains(clauses.front()) ? "" : " ") + clauses.str() + newline();
  const std::optional<llvm::StringRef> indent = indentOf(start);
  if (!indent)
    return {replacement(start, start, newline() + line)};
  const bool isIndented = !indentOf(pragma_.location).value_or("").empty();
  return {replacement(beforeBlanks(start), beforeBlanks(start), (isIndented ? indent->str() : "") + line)};
}

} // namespace mdh::frontend
