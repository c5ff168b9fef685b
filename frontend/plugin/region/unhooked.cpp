#include "frontend/plugin/region/unhooked.h"

#include "frontend/plugin/region/library_calls.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtOpenMP.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

/// An object without a name has no declaration behind which its lifetime could be guarded.
bool takesAddressOfUnnamed(const clang::Stmt& stmt) {
  const clang::Expr* object = nullptr;
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt); unary && unary->getOpcode() == clang::UO_AddrOf)
    object = unary->getSubExpr()->IgnoreParens();
  if (const auto* cast = dyn_cast<clang::CastExpr>(&stmt); cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay)
    object = cast->getSubExpr()->IgnoreParens();
  if (object == nullptr)
    return false;
  while (const clang::Expr* whole = wholeOf(*object))
    object = whole;
  return llvm::isa<clang::CompoundLiteralExpr, clang::MaterializeTemporaryExpr>(object) ||
         (!object->isLValue() && object->getType()->isRecordType());
}

/// Clang cannot repeat a value that has a side effect, such as a hook.
bool repeatsValueFromMemory(const clang::Stmt& stmt) {
  const auto* list = dyn_cast<clang::InitListExpr>(&stmt);
  if (list == nullptr)
    return false;
  bool reads = false;
  const auto noteReads = [&](const clang::Stmt& part) {
    const auto* cast = dyn_cast<clang::CastExpr>(&part);
    reads = reads || llvm::isa<clang::CallExpr>(part) || (cast && cast->getCastKind() == clang::CK_LValueToRValue);
    return true;
  };
  walkAll(list->getSyntacticForm() != nullptr ? *list->getSyntacticForm() : *list, [&](const clang::Stmt& part) {
    if (const auto* designated = dyn_cast<clang::DesignatedInitExpr>(&part);
        designated != nullptr &&
        llvm::any_of(designated->designators(), [](const auto& one) { return one.isArrayRangeDesignator(); }))
      walkAll(*list, noteReads);
    return true;
  });
  return reads;
}

class Finder {
public:
  Finder(const clang::Stmt& top, const Tokens& tokens, const SharedVariables& shared, const NestsByLoop& nests)
      : tokens_(tokens), shared_(shared), nests_(nests) {
    const Stretch whole = tokens.of(top, true);
    for (const auto& [jump, label] : jumpsIn(top))
      if (const std::size_t target = tokens.at(label->getBeginLoc()); whole.holds(target))
        jumps_.emplace_back(tokens.at(jump->getBeginLoc()), target);
  }

  void visit(const clang::Stmt& stmt) {
    if (nests_.contains(&stmt))
      return;
    path_.push_back(&stmt);
    const auto* call = dyn_cast<clang::CallExpr>(&stmt);
    const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
    if (llvm::isa<clang::OMPExecutableDirective>(stmt))
      add(path_.size() - 1, {Message::WriteBackForOther, stmt.getBeginLoc(), {"this OpenMP directive"}});
    else if (llvm::isa<clang::AsmStmt>(stmt))
      add(path_.size() - 1, {Message::WriteBackForOther, stmt.getBeginLoc(), {"this assembly"}});
    else if (callee != nullptr && libraryNameOf(*callee).starts_with("alloca"))
      add(0, {Message::WriteBackForLifetime, stmt.getBeginLoc(), {"memory from 'alloca'"}});
    else if (repeatsValueFromMemory(stmt))
      add(path_.size() - 1, {Message::WriteBackForOther, stmt.getBeginLoc(), {"this initialiser with a range"}});
    else if (takesAddressOfUnnamed(stmt))
      add(scope(), {Message::WriteBackForLifetime, stmt.getBeginLoc(), {"this object without a name"}});
    else if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
      visitDeclarations(*group);
    for (const clang::Stmt* part : evaluatedPartsOf(stmt))
      visit(*part);
    path_.pop_back();
  }

  std::map<const clang::Stmt*, Diagnostic> found;

private:
  void visitDeclarations(const clang::DeclStmt& group) {
    for (const clang::Decl* declaration : group.decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable == nullptr || !variable->hasLocalStorage() || !shared_.has(*variable))
        continue;
      const std::string name = variable->getNameAsString();
      // No jump may pass the declaration of a guard.
      if (variable->hasAttr<clang::CleanupAttr>())
        add(scope(), {Message::WriteBackForOther, variable->getLocation(), {"the cleanup function of '" + name + "'"}});
      else if (isEntered({tokens_.of(group).last, tokens_.of(*path_[scope()], true).last}))
        add(scope(), {Message::WriteBackForJump, variable->getLocation(), {name}});
    }
  }

  /// The position in the path of the innermost block.
  std::size_t scope() const {
    std::size_t depth = path_.size() - 1;
    while (depth > 0 && !llvm::isa<clang::CompoundStmt, clang::ForStmt>(path_[depth]))
      --depth;
    return depth;
  }

  bool isEntered(Stretch stretch) const {
    return std::ranges::any_of(jumps_,
                               [&](auto jump) { return !stretch.holds(jump.first) && stretch.holds(jump.second); });
  }

  void add(std::size_t depth, Diagnostic remark) {
    const auto isStatement = [&] {
      return !llvm::isa<clang::Expr, clang::DeclStmt>(path_[depth]) && !llvm::isa<clang::StmtExpr>(path_[depth - 1]);
    };
    while (depth > 0 && (!isStatement() || isEntered(tokens_.of(*path_[depth], true))))
      --depth;
    found.emplace(path_[depth], std::move(remark));
  }

  const Tokens& tokens_;
  const SharedVariables& shared_;
  const NestsByLoop& nests_;
  std::vector<std::pair<std::size_t, std::size_t>> jumps_;
  std::vector<const clang::Stmt*> path_;
};

} // namespace

std::map<const clang::Stmt*, Diagnostic> findUnhookedStatements(const clang::Stmt& top, const Tokens& tokens,
                                                                const SharedVariables& shared,
                                                                const NestsByLoop& nests) {
  Finder finder(top, tokens, shared, nests);
  finder.visit(top);
  return std::move(finder.found);
}

std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> jumpsIn(const clang::Stmt& top) {
  std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> jumps;
  walkAll(top, [&](const clang::Stmt& stmt) {
    if (const auto* leap = dyn_cast<clang::GotoStmt>(&stmt))
      jumps.emplace_back(leap, leap->getLabel()->getStmt());
    else if (const auto* address = dyn_cast<clang::AddrLabelExpr>(&stmt))
      jumps.emplace_back(address, address->getLabel()->getStmt());
    else if (const auto* choice = dyn_cast<clang::SwitchStmt>(&stmt))
      for (const clang::SwitchCase* one = choice->getSwitchCaseList(); one != nullptr; one = one->getNextSwitchCase())
        jumps.emplace_back(choice, one);
    return true;
  });
  return jumps;
}

} // namespace mdh::frontend
