#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>

#include <algorithm>
#include <vector>

namespace mdh::frontend {

using llvm::dyn_cast;

void walk(const clang::Stmt& top, const std::function<bool(const clang::Stmt&)>& visit) {
  std::vector<const clang::Stmt*> pending{&top};
  while (!pending.empty()) {
    const clang::Stmt* stmt = pending.back();
    pending.pop_back();
    if (stmt == nullptr || !visit(*stmt))
      continue;
    const auto first = pending.insert(pending.end(), stmt->child_begin(), stmt->child_end());
    std::reverse(first, pending.end());
  }
}

const clang::Expr* assignedBy(const clang::Stmt& stmt) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt); binary != nullptr && binary->isAssignmentOp())
    return binary->getLHS()->IgnoreParens();
  const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt);
  return unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr()->IgnoreParens() : nullptr;
}

const clang::VarDecl* variableOf(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr); member != nullptr && !member->isArrow())
    return variableOf(member->getBase());
  if (const auto* part = dyn_cast<clang::UnaryOperator>(expr);
      part != nullptr && (part->getOpcode() == clang::UO_Real || part->getOpcode() == clang::UO_Imag))
    return variableOf(part->getSubExpr());
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr);
  return reference != nullptr ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

std::string printed(const clang::Expr& expr, const clang::ASTContext& context) {
  std::string text;
  llvm::raw_string_ostream out(text);
  expr.IgnoreParens()->printPretty(out, nullptr, context.getPrintingPolicy());
  return text;
}

} // namespace mdh::frontend
