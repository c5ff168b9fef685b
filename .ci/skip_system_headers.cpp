// A plugin for clang-tidy's --load. Version 19 runs every check over the standard library, GoogleTest and Clang's
// headers, and then drops the findings. Keeping the checks out of those headers leaves little more than the parse.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include <memory>
#include <string>
#include <vector>

namespace {

class ScopeSetter : public clang::ASTConsumer {
public:
  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<clang::Decl*> ours;
    // A precompiled header holds only system headers, so its declarations need not be loaded.
    for (clang::Decl* declaration : context.getTranslationUnitDecl()->noload_decls()) {
      clang::SourceLocation location = declaration->getLocation();
      if (location.isValid() && !context.getSourceManager().isInSystemHeader(location))
        ours.push_back(declaration);
    }
    context.setTraversalScope(ours);
  }
};

class SkipSystemHeaders : public clang::PluginASTAction {
public:
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
};

const clang::FrontendPluginRegistry::Add<SkipSystemHeaders> registration("skip-system-headers", "");

} // namespace
