#include "frontend/plugin/region/shared_statics.h"

#include "frontend/plugin/region/code.h"
#include "frontend/plugin/region/host_walk.h"

#include <clang/AST/ASTContext.h>

namespace mdh::frontend {

void shareStatics(const clang::FunctionDecl& function) {
  llvm::StringRef name = function.getIdentifier() != nullptr ? function.getName() : "";
  if (!function.doesThisDeclarationHaveABody() || !name.consume_front(copyPrefix))
    return;
  clang::ASTContext& context = function.getASTContext();
  const auto* original =
      context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)).find_first<clang::FunctionDecl>();
  if (original == nullptr || original->getBody() == nullptr)
    return;
  std::map<const clang::Decl*, const clang::VarDecl*> originals;
  const std::vector<const clang::VarDecl*> own = mutableStaticsIn(*function.getBody());
  const std::vector<const clang::VarDecl*> theirs = mutableStaticsIn(*original->getBody());
  for (const auto [copy, variable] : llvm::zip(own, theirs))
    originals.emplace(copy, variable);
  walkAll(*function.getBody(), [&](const clang::Stmt& stmt) {
    if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&stmt))
      if (const auto found = originals.find(reference->getDecl()); found != originals.end())
        const_cast<clang::DeclRefExpr*>(reference)->setDecl(const_cast<clang::VarDecl*>(found->second));
    return true;
  });
}

} // namespace mdh::frontend
