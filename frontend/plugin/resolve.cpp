#include "frontend/plugin/resolve.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Sema.h>

#include <set>
#include <utility>

namespace mdh::frontend {
namespace {

/// An expression, or what Clang has against it.
struct Attempt {
  const clang::Expr* expression = nullptr;
  std::string complaint;
  clang::SourceLocation location;
};

/// Takes Clang's diagnostics while it lives, and leaves no trace of them.
class ErrorCatcher : public clang::DiagnosticConsumer {
public:
  ErrorCatcher(clang::DiagnosticsEngine& engine, Attempt& attempt)
      : engine_(engine), attempt_(attempt), previous_(engine.getClient()) {
    engine_.setClient(this, /*ShouldOwnClient=*/false);
  }
  ~ErrorCatcher() override {
    engine_.setClient(previous_, /*ShouldOwnClient=*/false);
    engine_.Reset(/*soft=*/true);
  }
  ErrorCatcher(const ErrorCatcher&) = delete;
  ErrorCatcher& operator=(const ErrorCatcher&) = delete;

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error || !attempt_.complaint.empty())
      return;
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    attempt_.complaint = text.str();
    attempt_.location = diagnostic.getLocation();
  }

private:
  clang::DiagnosticsEngine& engine_;
  Attempt& attempt_;
  clang::DiagnosticConsumer* previous_;
};

class Resolver {
public:
  Resolver(clang::Sema& sema, clang::FunctionDecl& function, const Pragma& pragma, const std::vector<Local>& locals,
           const Placement& placement, Diagnostics& diagnostics)
      : sema_(sema), function_(function), pragma_(pragma), locals_(locals), placement_(placement),
        diagnostics_(diagnostics),
        // Clang hands its parser to no plugin, but the parser registers itself here.
        parser_(static_cast<clang::Parser&>(*sema.getPreprocessor().getCodeCompletionHandler())) {}

  Directive run(const DirectiveSyntax& syntax) {
    Directive directive;
    directive.location = pragma_.location;
    directive.independent = syntax.independent;
    if (syntax.name)
      directive.name = pragma_.plainTokens[*syntax.name].text;
    if (syntax.slots) {
      directive.slots.emplace();
      for (const DirectiveSyntax::Slot& slot : *syntax.slots)
        directive.slots->push_back(resolve(slot));
    }
    for (const DirectiveSyntax::Section& section : syntax.bounds)
      directive.bounds.push_back(resolve(section));
    for (const DirectiveSyntax::Section& section : syntax.privates)
      directive.privates.push_back(resolve(section));
    return directive;
  }

private:
  clang::SourceLocation locationOf(std::size_t token) const { return pragma_.tokens[token].getLocation(); }
  std::string textOf(TokenRange range) const { return spellingOf(pragma_.plainTokens, range); }
  std::span<const clang::Token> tokensOf(TokenRange range) const {
    return std::span(pragma_.tokens).subspan(range.begin, range.end - range.begin);
  }

  bool mentions(TokenRange range, const Local& local) const {
    return std::ranges::any_of(tokensOf(range), [&](const clang::Token& token) {
      return token.is(clang::tok::identifier) && token.getIdentifierInfo() == local.declaration->getIdentifier();
    });
  }

  Slot resolve(const DirectiveSyntax::Slot& syntax) {
    Slot slot{syntax.location, {}};
    for (const DirectiveSyntax::Combine& combine : syntax.combines)
      slot.entries.push_back({pragma_.plainTokens[combine.op].text, combine.isScan, locationOf(combine.op),
                              locationOf(combine.target.begin), textOf(combine.target), resolveTarget(combine.target)});
    return slot;
  }

  /// A target gains a new meaning only where the nest declares one of its names.
  std::vector<const clang::Expr*> resolveTarget(TokenRange range) {
    std::vector<Attempt> attempts{parse(range, placement_.latestLocal)};
    for (std::size_t local = placement_.firstInner; local < placement_.endInner; ++local)
      if (mentions(range, locals_[local]))
        attempts.push_back(parse(range, local));

    std::vector<const clang::Expr*> targets;
    for (const Attempt& attempt : attempts)
      if (attempt.expression != nullptr && attempt.expression->isLValue())
        targets.push_back(attempt.expression);
    if (!targets.empty())
      return targets;
    if (std::ranges::any_of(attempts, [](const Attempt& attempt) { return attempt.expression != nullptr; }))
      diagnostics_.push_back({Message::DirectiveTargetNotLvalue, locationOf(range.begin), {textOf(range)}});
    else
      diagnostics_.push_back(
          {Message::DirectiveBadTarget, attempts.back().location, {textOf(range), attempts.back().complaint}});
    return targets;
  }

  Section resolve(const DirectiveSyntax::Section& syntax) {
    return {locationOf(syntax.pointer.begin), resolvePart(syntax.pointer, true), resolvePart(syntax.first, false),
            resolvePart(syntax.count, false)};
  }

  const clang::Expr* resolvePart(TokenRange range, bool isPointer) {
    const Attempt attempt = parse(range, placement_.latestLocal);
    if (attempt.expression == nullptr) {
      diagnostics_.push_back({Message::DirectiveBadSectionPart, attempt.location, {textOf(range), attempt.complaint}});
      return nullptr;
    }
    const clang::QualType type = attempt.expression->getType();
    if (isPointer ? !type->isPointerType() && !type->isArrayType() : !type->isIntegerType())
      diagnostics_.push_back({Message::DirectiveSectionType,
                              locationOf(range.begin),
                              {textOf(range), isPointer ? "a pointer or an array" : "an integer"}});
    return attempt.expression;
  }

  /// The innermost declaration of each name in `range`. Tags have a name space of their own.
  std::vector<clang::NamedDecl*> visibleLocals(TokenRange range, std::optional<std::size_t> latest) const {
    std::vector<clang::NamedDecl*> visible;
    std::set<std::pair<const clang::IdentifierInfo*, bool>> seen;
    for (; latest; latest = locals_[*latest].previous) {
      clang::NamedDecl* declaration = locals_[*latest].declaration;
      if (mentions(range, locals_[*latest]) &&
          seen.emplace(declaration->getIdentifier(), llvm::isa<clang::TagDecl>(declaration)).second)
        visible.push_back(declaration);
    }
    return visible;
  }

  /// Parses `range` as if it stood just after the declaration of `latest`.
  Attempt parse(TokenRange range, std::optional<std::size_t> latest) {
    Attempt attempt;
    const ErrorCatcher catcher(sema_.getDiagnostics(), attempt);
    const clang::Sema::ContextRAII inFunction(sema_, &function_);
    sema_.PushFunctionScope();
    const std::vector<clang::NamedDecl*> visible = visibleLocals(range, latest);
    for (clang::NamedDecl* declaration : visible)
      sema_.IdResolver.AddDecl(declaration);
    parseTokens(range, attempt);
    for (clang::NamedDecl* declaration : visible)
      sema_.IdResolver.RemoveDecl(declaration);
    sema_.PopFunctionScopeInfo();
    return attempt;
  }

  void parseTokens(TokenRange range, Attempt& attempt) {
    const clang::Parser::ParseScope scope(&parser_, clang::Scope::FnScope | clang::Scope::DeclScope |
                                                        clang::Scope::CompoundStmtScope);
    const clang::EnterExpressionEvaluationContext unevaluated(sema_,
                                                              clang::Sema::ExpressionEvaluationContext::Unevaluated);
    startParsing(range);
    const clang::ExprResult result = parser_.ParseAssignmentExpression(); // The survey corrects no typos.
    if (attempt.complaint.empty() && result.isUsable() && parser_.getCurToken().is(clang::tok::eof)) {
      attempt.expression = result.get();
    } else if (attempt.complaint.empty()) {
      attempt.complaint = "it is not one expression";
      attempt.location = parser_.getCurToken().getLocation();
    }
    while (parser_.getCurToken().isNot(clang::tok::eof))
      parser_.ConsumeAnyToken();
    parser_.ConsumeAnyToken();
  }

  /// Puts `range` and an end of file before the token that the parser is looking at.
  void startParsing(TokenRange range) {
    std::vector<clang::Token> tokens(tokensOf(range).begin(), tokensOf(range).end());
    clang::Token& end = tokens.emplace_back();
    end.startToken();
    end.setKind(clang::tok::eof);
    end.setLocation(locationOf(range.end));
    tokens.push_back(parser_.getCurToken());
    for (clang::Token& token : tokens)
      token.setFlag(clang::Token::IsReinjected);
    enterTokens(sema_.getPreprocessor(), tokens);
    parser_.ConsumeAnyToken();
  }

  clang::Sema& sema_;
  clang::FunctionDecl& function_;
  const Pragma& pragma_;
  const std::vector<Local>& locals_;
  const Placement& placement_;
  Diagnostics& diagnostics_;
  clang::Parser& parser_;
};

} // namespace

std::optional<Directive> resolveDirective(clang::Sema& sema, clang::FunctionDecl& function, const Pragma& pragma,
                                          const DirectiveSyntax& syntax, const std::vector<Local>& locals,
                                          const Placement& placement, Diagnostics& diagnostics) {
  const std::size_t before = diagnostics.size();
  Directive directive = Resolver(sema, function, pragma, locals, placement, diagnostics).run(syntax);
  if (diagnostics.size() != before)
    return std::nullopt;
  return directive;
}

} // namespace mdh::frontend
