#include "frontend/plugin/placement.h"

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/AST/StmtOpenMP.h>

#include <set>
#include <utility>

namespace mdh::frontend {
namespace {

class Walk {
public:
  Walk(const std::vector<clang::SourceLocation>& marked, const std::vector<clang::SourceLocation>& regions)
      : marked_(marked.begin(), marked.end()), regions_(regions.begin(), regions.end()) {}

  Placements run(const clang::FunctionDecl& function) {
    for (clang::ParmVarDecl* parameter : function.parameters())
      declare(parameter);
    visitChildren(*function.getBody());
    return std::move(result_);
  }

private:
  void declare(clang::Decl* declaration) {
    if (auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration); named != nullptr && named->getIdentifier()) {
      result_.locals.push_back({named, latest_});
      latest_ = result_.locals.size() - 1;
    }
    if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(declaration))
      for (clang::EnumConstantDecl* constant : enumeration->enumerators())
        declare(constant);
  }

  void visit(const clang::Stmt* statement) {
    if (statement == nullptr)
      return;
    if (llvm::isa<clang::CompoundStmt, clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement) &&
        regions_.contains(statement->getBeginLoc()))
      result_.blocks.emplace(statement->getBeginLoc(),
                             RegionPlacement{statement, nest_, openMpLoops_.contains(statement)});
    if (const auto* expression = llvm::dyn_cast<clang::StmtExpr>(statement))
      visitChildren(*expression->getSubStmt());
    else if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement))
      visitDeclarations(*declarations);
    else if (const auto* captured = llvm::dyn_cast<clang::CapturedStmt>(statement))
      visit(captured->getCapturedStmt()); // The body of an OpenMP region is not among the children.
    else if (llvm::isa<clang::ForStmt>(statement) && marked_.contains(statement->getBeginLoc()))
      visitNest(llvm::cast<clang::ForStmt>(*statement));
    else
      visitChildren(*statement);
  }

  void visitDeclarations(const clang::DeclStmt& statement) {
    for (clang::Decl* declaration : statement.decls()) {
      declare(declaration);
      if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration))
        visit(variable->getInit());
    }
  }

  void visitChildren(const clang::Stmt& statement) {
    if (const auto* directive = llvm::dyn_cast<clang::OMPLoopBasedDirective>(&statement))
      clang::OMPLoopBasedDirective::doForAllLoops(directive->getRawStmt(), /*TryImperfectlyNestedLoops=*/true,
                                                  directive->getLoopsNumber(), [&](unsigned, const clang::Stmt* loop) {
                                                    openMpLoops_.insert(loop);
                                                    return false;
                                                  });
    const std::optional<std::size_t> before = latest_;
    for (const clang::Stmt* child : statement.children())
      visit(child);
    if (llvm::isa<clang::CompoundStmt, clang::ForStmt>(statement))
      latest_ = before;
  }

  void visitNest(const clang::ForStmt& loop) {
    Placement placement{&loop, latest_, result_.locals.size(), 0, nest_, openMpLoops_.contains(&loop)};
    nest_ = nest_ != nullptr ? nest_ : &loop;
    visitChildren(loop);
    nest_ = placement.enclosingNest;
    placement.endInner = result_.locals.size();
    result_.loops.emplace(loop.getBeginLoc(), placement);
  }

  std::set<clang::SourceLocation> marked_, regions_;
  std::set<const clang::Stmt*> openMpLoops_;
  std::optional<std::size_t> latest_;
  const clang::ForStmt* nest_ = nullptr;
  Placements result_;
};

} // namespace

Placements findLoops(const clang::FunctionDecl& function, const std::vector<clang::SourceLocation>& marked,
                     const std::vector<clang::SourceLocation>& regions) {
  return Walk(marked, regions).run(function);
}

} // namespace mdh::frontend
