#include "frontend/plugin/region/variables.h"

#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

namespace mdh::frontend {

using llvm::dyn_cast;

SharedVariables::SharedVariables(const clang::FunctionDecl& function, FactsByFunction& facts, const NestsByLoop& nests)
    : facts_(factsAbout(function, facts)) {
  const auto noteUses = [&](const clang::Stmt& stmt) {
    const clang::Expr* target = assignedBy(stmt);
    const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt);
    if (target != nullptr && target->getType()->isPointerType())
      passedByAddress_.insert(variableOf(target));
    else if (reference != nullptr && (reference->getType()->isRecordType() || reference->getType()->isAnyComplexType()))
      passedByAddress_.insert(variableOf(reference));
    return true;
  };
  walkAll(*function.getBody(), [&](const clang::Stmt& stmt) {
    if (nests.contains(&stmt))
      walk(stmt, noteUses);
    return true;
  });
}

bool SharedVariables::has(const clang::VarDecl& variable) const {
  return variable.getStorageClass() != clang::SC_Register &&
         (facts_.mayBePointedAt(variable) || passedByAddress_.contains(&variable));
}

bool SharedVariables::mayReach(const clang::Expr& lvalue) const {
  const clang::Expr* root = lvalue.IgnoreParens();
  while (const clang::Expr* whole = wholeOf(*root))
    root = whole;
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(root)) {
    const auto* variable = dyn_cast<clang::VarDecl>(reference->getDecl());
    return variable != nullptr && has(*variable) && !variable->getType().isConstant(variable->getASTContext());
  }
  // The block of a compound literal that a nest could reach has no hooks.
  return root->isLValue() && !llvm::isa<clang::CompoundLiteralExpr, clang::StringLiteral, clang::PredefinedExpr,
                                        clang::MaterializeTemporaryExpr>(root);
}

const clang::Expr* wholeOf(const clang::Expr& lvalue) {
  const clang::Expr* whole = nullptr;
  if (const auto* member = dyn_cast<clang::MemberExpr>(&lvalue)) {
    whole = member->isArrow() ? nullptr : member->getBase();
  } else if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&lvalue)) {
    whole = element->getBase()->IgnoreParenImpCasts();
    whole = whole->getType()->isArrayType() || whole->getType()->isVectorType() ? whole : nullptr;
  } else if (const auto* lanes = dyn_cast<clang::ExtVectorElementExpr>(&lvalue)) {
    whole = lanes->isArrow() ? nullptr : lanes->getBase();
  } else if (const auto* part = dyn_cast<clang::UnaryOperator>(&lvalue)) {
    whole = part->getOpcode() == clang::UO_Real || part->getOpcode() == clang::UO_Imag ? part->getSubExpr() : nullptr;
  }
  return whole != nullptr ? whole->IgnoreParens() : nullptr;
}

} // namespace mdh::frontend
