#include "frontend/plugin/region/shared_statics.h"

#include "frontend/plugin/region/code.h"
#include "frontend/plugin/region/host_walk.h"
#include "frontend/plugin/region/variables.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

namespace mdh::frontend {
namespace {

using Originals = std::map<const clang::Decl*, const clang::VarDecl*>;

bool isOnlyRead(const clang::VarDecl& variable, const clang::Stmt& top) {
  const auto names = [&](const clang::Stmt* stmt) {
    const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(stmt);
    return reference != nullptr && reference->getDecl() == &variable;
  };
  int otherUses = 0;
  walkAll(top, [&](const clang::Stmt& stmt) {
    otherUses += names(&stmt) ? 1 : 0;
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&stmt);
        cast && cast->getCastKind() == clang::CK_LValueToRValue)
      for (const clang::Expr* part = cast->getSubExpr()->IgnoreParens(); part != nullptr; part = wholeOf(*part))
        otherUses -= names(part) ? 1 : 0;
    return !llvm::isa<clang::UnaryExprOrTypeTraitExpr>(stmt);
  });
  return otherUses == 0;
}

void redirect(const clang::Stmt& top, const Originals& originals) {
  walkAll(top, [&](const clang::Stmt& stmt) {
    if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&stmt))
      if (const auto found = originals.find(reference->getDecl()); found != originals.end())
        const_cast<clang::DeclRefExpr*>(reference)->setDecl(const_cast<clang::VarDecl*>(found->second));
    // The sizes behind a pointer's type are no children.
    if (llvm::isa<clang::DeclStmt, clang::CStyleCastExpr, clang::UnaryExprOrTypeTraitExpr>(stmt))
      for (const clang::Stmt* part : evaluatedPartsOf(stmt))
        if (!llvm::is_contained(stmt.children(), part))
          redirect(*part, originals);
    return true;
  });
}

} // namespace

std::vector<const clang::VarDecl*> staticsIn(const clang::Stmt& top) {
  std::vector<const clang::VarDecl*> statics = variablesIn(top);
  std::erase_if(statics, [](const clang::VarDecl* variable) { return !variable->isStaticLocal(); });
  return statics;
}

std::vector<const clang::VarDecl*> uniqueStaticsIn(const clang::Stmt& top) {
  std::vector<const clang::VarDecl*> statics = staticsIn(top);
  std::erase_if(statics, [&](const clang::VarDecl* variable) {
    return variable->getType().isConstant(variable->getASTContext()) && isOnlyRead(*variable, top);
  });
  return statics;
}

void shareStatics(const clang::FunctionDecl& function) {
  llvm::StringRef name = function.getIdentifier() != nullptr ? function.getName() : "";
  if (!function.doesThisDeclarationHaveABody() || !name.consume_front(copyPrefix))
    return;
  clang::ASTContext& context = function.getASTContext();
  const auto* original =
      context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)).find_first<clang::FunctionDecl>();
  if (original == nullptr || original->getBody() == nullptr)
    return;
  const std::vector<const clang::VarDecl*> own = staticsIn(*function.getBody());
  const std::vector<const clang::VarDecl*> theirs = staticsIn(*original->getBody());
  Originals originals;
  for (const auto [copy, variable] : llvm::zip(own, theirs))
    originals.emplace(copy, variable);
  if (originals.empty())
    return;
  redirect(*function.getBody(), originals);
  // Clang remembers the value of `int *const p = scratch`.
  for (const clang::VarDecl* variable : variablesIn(*function.getBody()))
    if (clang::EvaluatedStmt* value = variable->getEvaluatedStmt()) {
      value->WasEvaluated = false;
      value->Evaluated = clang::APValue();
    }
}

} // namespace mdh::frontend
