#include "frontend/plugin/region/host_walk.h"

#include "frontend/translate/ast_walk.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtOpenMP.h>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;
using Parts = std::vector<const clang::Stmt*>;

Parts partsOf(const clang::DeclStmt& group) {
  Parts parts;
  for (const clang::Decl* declaration : group.decls()) {
    if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(declaration))
      llvm::append_range(parts, sizesIn(alias->getUnderlyingType()));
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) {
      llvm::append_range(parts, sizesIn(variable->getType()));
      parts.push_back(variable->hasLocalStorage() ? variable->getInit() : nullptr);
    }
  }
  return parts;
}

Parts partsOf(const clang::UnaryExprOrTypeTraitExpr& trait) {
  if (trait.isArgumentType())
    return sizesIn(trait.getArgumentType());
  return {trait.getTypeOfArgument()->isVariableArrayType() ? trait.getArgumentExpr() : nullptr};
}

Parts partsOrNullsOf(const clang::Stmt& stmt) {
  if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
    return partsOf(*group);
  if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&stmt))
    return partsOf(*trait);
  if (const auto* selection = dyn_cast<clang::GenericSelectionExpr>(&stmt))
    return {selection->getResultExpr()};
  if (const auto* choice = dyn_cast<clang::ChooseExpr>(&stmt))
    return {choice->getChosenSubExpr()};
  if (const auto* directive = dyn_cast<clang::OMPExecutableDirective>(&stmt))
    return {directive->isStandaloneDirective() ? nullptr : directive->getRawStmt()};
  if (const auto* call = dyn_cast<clang::CallExpr>(&stmt);
      call != nullptr && call->getDirectCallee() != nullptr &&
      call->isUnevaluatedBuiltinCall(call->getDirectCallee()->getASTContext()))
    return {};
  if (llvm::isa<clang::ConstantExpr>(stmt))
    return {};
  const auto* conversion = dyn_cast<clang::CStyleCastExpr>(&stmt);
  Parts parts = conversion != nullptr ? sizesIn(conversion->getTypeAsWritten()) : Parts();
  llvm::append_range(parts, stmt.children());
  return parts;
}

} // namespace

Parts evaluatedPartsOf(const clang::Stmt& stmt) {
  Parts parts = partsOrNullsOf(stmt);
  std::erase(parts, nullptr);
  return parts;
}

Parts sizesIn(clang::QualType type) {
  Parts sizes;
  // A name stands for sizes that were evaluated before.
  while (!type.isNull() && type->isVariablyModifiedType()) {
    const clang::Type* written = type.IgnoreParens().getTypePtr();
    if (const auto* variable = dyn_cast<clang::VariableArrayType>(written); variable && variable->getSizeExpr())
      sizes.push_back(variable->getSizeExpr());
    if (const auto* ofExpression = dyn_cast<clang::TypeOfExprType>(written))
      sizes.push_back(ofExpression->getUnderlyingExpr());
    if (const auto* array = dyn_cast<clang::ArrayType>(written))
      type = array->getElementType();
    else if (const auto* ofType = dyn_cast<clang::TypeOfType>(written))
      type = ofType->getUnmodifiedType();
    else if (const auto* decayed = dyn_cast<clang::DecayedType>(written))
      type = decayed->getOriginalType();
    else
      type = llvm::isa<clang::PointerType>(written) ? written->getPointeeType() : clang::QualType();
  }
  return sizes;
}

void walkAll(const clang::Stmt& top, const std::function<bool(const clang::Stmt&)>& visit) {
  walk(top, [&](const clang::Stmt& stmt) {
    const auto* captured = dyn_cast<clang::CapturedStmt>(&stmt);
    if (captured != nullptr)
      walkAll(*captured->getCapturedStmt(), visit);
    return captured == nullptr && visit(stmt);
  });
}

std::vector<const clang::VarDecl*> variablesIn(const clang::Stmt& top) {
  std::vector<const clang::VarDecl*> variables;
  walkAll(top, [&](const clang::Stmt& stmt) {
    if (const auto* group = dyn_cast<clang::DeclStmt>(&stmt))
      for (const clang::Decl* declaration : group->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
          variables.push_back(variable);
    return true;
  });
  return variables;
}

} // namespace mdh::frontend
