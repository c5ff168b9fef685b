#include "frontend/plugin/region/hooks.h"

#include "frontend/plugin/region/library_calls.h"
#include "frontend/plugin/region/loop_hooks.h"
#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtOpenMP.h>

namespace mdh::frontend {
namespace {

using hook::Use;
using llvm::dyn_cast;

bool lacksAddress(const clang::Expr& lvalue) {
  const clang::Expr* whole = wholeOf(lvalue);
  const auto* member = dyn_cast<clang::MemberExpr>(&lvalue);
  return lvalue.getObjectKind() != clang::OK_Ordinary || (whole != nullptr && whole->getType()->isAnyComplexType()) ||
         (member != nullptr && !member->getMemberDecl()->getDeclName());
}

bool needsLoosePointer(const clang::Expr& lvalue) {
  for (const clang::Expr* part = &lvalue; part != nullptr; part = wholeOf(*part))
    if (const auto* member = dyn_cast<clang::MemberExpr>(part)) {
      const auto& field = llvm::cast<clang::FieldDecl>(*member->getMemberDecl());
      const clang::RecordDecl& record = *field.getParent();
      if (record.isUnion() || field.hasAttr<clang::PackedAttr>() || record.hasAttr<clang::PackedAttr>() ||
          record.hasAttr<clang::MaxFieldAlignmentAttr>())
        return true;
    }
  return false;
}

/// The lvalue that a statement reads or writes, or null.
const clang::Expr* accessedBy(const clang::Stmt& stmt) {
  const auto* cast = dyn_cast<clang::CastExpr>(&stmt);
  return cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue ? cast->getSubExpr()->IgnoreParens()
                                                                            : assignedBy(stmt);
}

/// Starts the declaration of a variable that holds an argument's value, in a type that the call takes alike.
std::string bindingOf(const clang::Expr& argument, std::size_t position) {
  const clang::QualType written = argument.IgnoreParenImpCasts()->getType();
  if (written->isIntegerType() && argument.getType()->isPointerType())
    return "void *" + argumentName(position) + " = (";
  return "__auto_type " + argumentName(position) + (written->isArithmeticType() ? " = +(" : " = (");
}

class Hooker {
public:
  Hooker(const clang::Stmt& top, const HookContext& context)
      : context_(context), tokens_(context.tokens),
        unhooked_(findUnhookedStatements(top, tokens_, context.shared, context.nests)) {}

  void visit(const clang::Stmt& stmt, const clang::Stmt* parent) {
    if (!seen_.insert(&stmt).second) // A range in an initialiser repeats its value.
      return;
    if (const auto nest = context_.nests.find(&stmt); nest != context_.nests.end())
      visitNest(stmt, nest->second);
    else if (const auto remark = unhooked_.find(&stmt); remark != unhooked_.end())
      finishBefore(stmt, remark->second);
    else if (std::optional<Diagnostic> remark = whyOpaque(stmt))
      finishBefore(stmt, *remark);
    else if (const auto* call = dyn_cast<clang::CallExpr>(&stmt))
      visitCall(*call);
    else if (const auto* loop = dyn_cast<clang::ForStmt>(&stmt))
      visitLoop(*loop);
    else if (const clang::Expr* lvalue = accessedBy(stmt); lvalue != nullptr && context_.shared.mayReach(*lvalue))
      visitAccess(stmt, *lvalue);
    else
      visitParts(stmt);
    if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
      guardVariables(*group, *parent);
  }

  Hooked result;

private:
  void visitParts(const clang::Stmt& stmt) {
    for (const clang::Stmt* part : evaluatedPartsOf(stmt))
      visit(*part, &stmt);
  }

  void wrap(Stretch stretch, const std::string& before, const std::string& after = "") {
    result.edits.wrap(stretch, {before}, after);
    result.hasHooks = true;
  }
  void replace(std::size_t position, const std::string& text) { result.edits.replace({position, position}, {text}); }

  void visitNest(const clang::Stmt& loop, const PlacedNest& nest) {
    result.edits.wrap(tokens_.of(loop), {NestCall{nest.number, true}});
    result.nests.insert(nest.number);
    result.hasHooks = result.mayStartNests = true;
  }

  std::optional<Diagnostic> whyOpaque(const clang::Stmt& stmt) const {
    const clang::Expr* lvalue = accessedBy(stmt);
    if (llvm::isa<clang::AtomicExpr>(stmt) || (lvalue != nullptr && lvalue->getType()->isAtomicType()))
      return Diagnostic{Message::WriteBackForOther, stmt.getBeginLoc(), {"this atomic operation"}};
    const auto* call = dyn_cast<clang::CallExpr>(&stmt);
    if (call == nullptr)
      return std::nullopt;
    const clang::FunctionDecl* function = call->getDirectCallee();
    if (function == nullptr)
      return Diagnostic{Message::WriteBackForOther, stmt.getBeginLoc(), {"this call through a pointer"}};
    if (hooksForLibraryCall(*call))
      return std::nullopt;
    Callee callee{Callee::Kind::Opaque, false, "has no visible body"};
    if (!libraryNameOf(*function).empty())
      callee.obstacle = "may touch memory that this call does not show";
    else if (function->isDefined() && !function->isImplicit())
      callee = context_.calleeOf(*function->getDefinition());
    if (callee.kind != Callee::Kind::Opaque)
      return std::nullopt;
    return Diagnostic{Message::WriteBackForCall, stmt.getBeginLoc(), {function->getNameAsString(), callee.obstacle}};
  }

  /// The statement keeps its text, and its nests run by themselves.
  void finishBefore(const clang::Stmt& stmt, const Diagnostic& remark) {
    walkAll(stmt, [&](const clang::Stmt& inner) {
      if (const auto nest = context_.nests.find(&inner); nest != context_.nests.end())
        result.edits.wrap(tokens_.of(inner), {NestCall{nest->second.number, false}});
      return true;
    });
    const auto* directive = dyn_cast<clang::OMPExecutableDirective>(&stmt);
    if (llvm::isa<clang::Expr>(stmt))
      wrap(tokens_.of(stmt), "__mdh_finished(", ")");
    else if (directive != nullptr && directive->isStandaloneDirective())
      wrap(tokens_.of(stmt), "__mdh_finish;");
    else
      wrap(tokens_.of(stmt), "__mdh_before(__mdh_finish)");
    const auto* call = dyn_cast<clang::CallExpr>(&stmt);
    if (call != nullptr && call->getDirectCallee() != nullptr && call->getDirectCallee()->isNoReturn())
      return; // The region ends here anyway.
    result.remarks.push_back(remark);
    result.finishing.insert(&stmt);
  }

  void visitCall(const clang::CallExpr& call) {
    visitParts(call);
    if (const std::optional<std::string> hooks = hooksForLibraryCall(call)) {
      if (!hooks->empty())
        hookArguments(call, *hooks);
      return;
    }
    const clang::FunctionDecl& function = *call.getDirectCallee()->getDefinition();
    const Callee callee = context_.calleeOf(function);
    if (callee.kind == Callee::Kind::Harmless)
      return;
    result.edits.replace(tokens_.of(*call.getCallee()), {"__mdh_copy(" + function.getNameAsString() + ')'});
    result.callees.insert(&function);
    result.hasHooks = true;
    result.mayStartNests = result.mayStartNests || callee.mayStartNests;
  }

  /// The hooks come after all arguments have been evaluated.
  void hookArguments(const clang::CallExpr& call, const std::string& hooks) {
    const Stretch callee = tokens_.of(*call.getCallee()), whole = tokens_.of(call);
    std::string arguments;
    for (unsigned position = 0; position < call.getNumArgs(); ++position) {
      const clang::Expr& argument = *call.getArg(position);
      replace(tokens_.of(argument).first - 1, (position == 0 ? "" : "); ") + bindingOf(argument, position));
      arguments += (position == 0 ? "" : ", ") + argumentName(position);
    }
    if (call.getNumArgs() == 0)
      replace(callee.last + 1, "((void)0");
    result.edits.replace(callee, {"(__extension__({"});
    replace(whole.last, "); " + hooks + ' ' + tokens_.spellingOf(callee) + '(' + arguments + "); }))");
    result.hasHooks = true;
  }

  /// Nothing but a nest makes the host's data stale again.
  bool mayStartNests(const clang::Stmt& top) const {
    bool starts = false;
    walkAll(top, [&](const clang::Stmt& stmt) {
      const auto* call = dyn_cast<clang::CallExpr>(&stmt);
      const clang::FunctionDecl* function = call != nullptr ? call->getDirectCallee() : nullptr;
      starts = starts || context_.nests.contains(&stmt) ||
               (function != nullptr && function->isDefined() && libraryNameOf(*function).empty() &&
                context_.calleeOf(*function->getDefinition()).mayStartNests);
      return !starts;
    });
    return starts;
  }

  void visitLoop(const clang::ForStmt& loop) {
    std::optional<LoopHooks> hooks;
    if (!mayStartNests(loop))
      hooks.emplace(loop, tokens_, context_.shared);
    LoopHooks* const outer = std::exchange(loopHooks_, hooks ? &*hooks : nullptr);
    visitParts(loop);
    loopHooks_ = outer;
    if (unclosedLoops_.contains(&loop))
      wrap(tokens_.of(loop, true), "", "}");
    if (const std::string text = hooks ? hooks->text() : ""; !text.empty())
      wrap(tokens_.of(loop), text);
  }

  void visitAccess(const clang::Stmt& access, const clang::Expr& lvalue) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(&access);
    const bool mustWait = assignment != nullptr && mayStartNests(*assignment->getRHS());
    if (mustWait && lacksAddress(lvalue)) {
      finishBefore(access, {Message::WriteBackForOther, access.getBeginLoc(), {"this assignment"}});
      return;
    }
    visitParts(access);
    const Use use = llvm::isa<clang::CastExpr>(access) ? Use::Read : Use::Write;
    if (mustWait)
      hookAfterRightSide(*assignment, lvalue);
    else if (lacksAddress(lvalue) || loopHooks_ == nullptr || !loopHooks_->take(lvalue, use))
      hookLvalue(lvalue, use);
  }

  /// A bit-field, or a part of a vector or complex number, is announced with all that holds it.
  void hookLvalue(const clang::Expr& lvalue, Use use) {
    const clang::Expr* part = &lvalue;
    while (lacksAddress(*part) && wholeOf(*part) != nullptr)
      part = wholeOf(*part);
    if (lacksAddress(*part)) {
      wrap(tokens_.of(**part->child_begin()), "__mdh_through(" + hook::nameOf(use) + ',', ")");
      return;
    }
    wrap(tokens_.of(*part), use == Use::Read ? "__mdh_read(" : "__mdh_write(", ")");
    if (needsLoosePointer(*part))
      wrap(tokens_.of(*part), "__mdh_loose(", ")");
  }

  /// The right side may leave the target on a device, so the hook must come between it and the store.
  void hookAfterRightSide(const clang::BinaryOperator& assignment, const clang::Expr& lvalue) {
    const std::string target =
        needsLoosePointer(lvalue) ? "__mdh_loose(__mdh_write(*__mdh_to))" : "__mdh_write(*__mdh_to)";
    replace(tokens_.at(assignment.getOperatorLoc()), assignment.isCompoundAssignmentOp()
                                                         ? "); __auto_type __mdh_value = +("
                                                         : "); __typeof__(*__mdh_to) __mdh_value = (");
    wrap(tokens_.of(assignment), "(__extension__({ __auto_type __mdh_to = &(",
         "); " + target + ' ' + assignment.getOpcodeStr().str() + " __mdh_value; }))");
  }

  void guardVariables(const clang::DeclStmt& group, const clang::Stmt& parent) {
    std::string guards;
    for (const clang::Decl* declaration : group.decls())
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
          variable != nullptr && variable->hasLocalStorage() && context_.shared.has(*variable))
        guards += hook::lifetimeGuard(variable->getNameAsString(), tokens_.at(variable->getLocation()));
    if (guards.empty())
      return;
    const auto* loop = dyn_cast<clang::ForStmt>(&parent);
    const std::size_t semicolon = tokens_.of(group).last;
    wrap({semicolon, semicolon}, "", guards + (loop != nullptr ? " for (;" : ""));
    if (loop != nullptr) { // The declaration moves in front of the loop.
      result.edits.replace({tokens_.at(loop->getForLoc()), tokens_.at(loop->getLParenLoc())}, {"{"});
      unclosedLoops_.insert(loop);
    }
  }

  const HookContext& context_;
  const Tokens& tokens_;
  std::map<const clang::Stmt*, Diagnostic> unhooked_;
  std::set<const clang::Stmt*> seen_, unclosedLoops_;
  LoopHooks* loopHooks_ = nullptr;
};

} // namespace

Hooked addHooks(const clang::Stmt& top, const HookContext& context) {
  Hooker hooker(top, context);
  hooker.visit(top, nullptr);
  return std::move(hooker.result);
}

} // namespace mdh::frontend
