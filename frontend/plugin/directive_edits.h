// Turns changes to a directive into changes to its text. Each function gives no edits at all where it would have to
// touch a macro or a `_Pragma`, whose text may have other uses.
#pragma once

#include "frontend/directive.h"
#include "frontend/plugin/pragma.h"

namespace clang {
class ASTContext;
class Stmt;
} // namespace clang

namespace mdh::frontend {

class DirectiveEditor {
public:
  DirectiveEditor(const clang::ASTContext& context, const Pragma& pragma, const DirectiveSyntax& syntax)
      : context_(context), pragma_(pragma), syntax_(syntax) {}

  /// The directive, with its targets as the user wrote them: before macros expand.
  Directive asWritten(Directive directive) const;
  /// The text of an expression in the loop, if it would mean the same in the directive.
  std::optional<std::string> spellingOf(const clang::Expr& expr) const;

  /// `after` has no more slots than `before`.
  std::vector<FixIt> changeSlots(const Directive& before, const Directive& after) const;
  std::vector<FixIt> addClause(const std::string& clause) const;
  std::vector<FixIt> remove() const;
  /// Puts the directive before another loop, with the slots of `moved`. Its clauses and comments stay.
  std::vector<FixIt> copyTo(const clang::Stmt& loop, const Directive& moved) const;

private:
  bool isEditable() const;
  clang::SourceLocation locationOf(std::size_t token) const { return pragma_.tokens[token].getLocation(); }
  llvm::StringRef textBefore(clang::SourceLocation location) const; ///< From the start of its file.
  llvm::StringRef textBetween(clang::SourceLocation begin, clang::SourceLocation end) const;
  clang::SourceLocation beforeBlanks(clang::SourceLocation location) const;
  std::optional<llvm::StringRef> indentOf(clang::SourceLocation location) const; ///< If it starts its line.
  std::optional<std::string> plainTextOf(clang::SourceRange tokens) const;
  clang::SourceLocation endOfLine() const; ///< Before a carriage return.
  std::string newline() const;

  const clang::ASTContext& context_;
  const Pragma& pragma_;
  const DirectiveSyntax& syntax_;
};

} // namespace mdh::frontend
