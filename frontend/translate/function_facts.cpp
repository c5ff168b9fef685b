#include "frontend/translate/function_facts.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Analysis/CFG.h>

#include <vector>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

/// The variable that an lvalue is, or is a member of.
const clang::VarDecl* variableOf(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  for (const auto* member = dyn_cast<clang::MemberExpr>(expr); member != nullptr && !member->isArrow();
       member = dyn_cast<clang::MemberExpr>(expr))
    expr = member->getBase()->IgnoreParens();
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr);
  return reference != nullptr ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
}

enum class Use : std::uint8_t { None, Reads, Overwrites };

Use firstUse(const clang::CFGBlock& block, const clang::VarDecl& variable,
             const std::unordered_set<const clang::Stmt*>& overwritten) {
  for (const clang::CFGElement& element : block) {
    const std::optional<clang::CFGStmt> holder = element.getAs<clang::CFGStmt>();
    const clang::Stmt* stmt = holder ? holder->getStmt() : nullptr;
    const auto* reference = llvm::dyn_cast_or_null<clang::DeclRefExpr>(stmt);
    if (reference != nullptr && reference->getDecl() == &variable && !overwritten.contains(reference))
      return Use::Reads;
    const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(stmt);
    if (binary != nullptr && binary->getOpcode() == clang::BO_Assign && variableOf(binary->getLHS()) == &variable)
      return Use::Overwrites;
  }
  return Use::None;
}

} // namespace

FunctionFacts::FunctionFacts(const clang::FunctionDecl& function) : function_(function) {
  for (const clang::ParmVarDecl* parameter : function.parameters())
    names_.insert(parameter->getNameAsString());
  for (const clang::Decl* declaration : function.decls()) {
    if (const auto* enumeration = dyn_cast<clang::EnumDecl>(declaration))
      for (const clang::EnumConstantDecl* constant : enumeration->enumerators())
        names_.insert(constant->getNameAsString());
  }
  std::vector<const clang::Stmt*> pending{function.getBody()};
  while (!pending.empty()) {
    const clang::Stmt* stmt = pending.back();
    pending.pop_back();
    if (stmt == nullptr)
      continue;
    note(*stmt);
    pending.insert(pending.end(), stmt->child_begin(), stmt->child_end());
    if (const auto* captured = dyn_cast<clang::CapturedStmt>(stmt))
      pending.push_back(captured->getCapturedStmt());
  }
}

FunctionFacts::~FunctionFacts() = default;

void FunctionFacts::note(const clang::Stmt& stmt) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt)) {
    if (unary->getOpcode() == clang::UO_AddrOf)
      escaping_.insert(variableOf(unary->getSubExpr()));
    else if (unary->isIncrementDecrementOp())
      assigned_.insert(variableOf(unary->getSubExpr()));
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
    if (binary->isAssignmentOp())
      assigned_.insert(variableOf(binary->getLHS()));
    if (binary->getOpcode() == clang::BO_Assign)
      overwritten_.insert(binary->getLHS()->IgnoreParens());
  } else if (const auto* conversion = dyn_cast<clang::CastExpr>(&stmt)) {
    if (conversion->getCastKind() == clang::CK_ArrayToPointerDecay)
      escaping_.insert(variableOf(conversion->getSubExpr()));
  } else if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt)) {
    if (reference->refersToEnclosingVariableOrCapture())
      escaping_.insert(variableOf(reference));
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
    for (const clang::Decl* declaration : declarations->decls())
      if (const auto* named = dyn_cast<clang::NamedDecl>(declaration))
        names_.insert(named->getNameAsString());
  }
}

bool FunctionFacts::mayBePointedAt(const clang::VarDecl& variable) const {
  return !variable.hasLocalStorage() || variable.getType()->isArrayType() || escaping_.contains(&variable) ||
         variable.hasAttr<clang::CleanupAttr>() || variable.hasAttr<clang::BlocksAttr>();
}

bool FunctionFacts::keepsFirstValue(const clang::VarDecl& variable) const {
  return !escaping_.contains(&variable) && !assigned_.contains(&variable);
}

bool FunctionFacts::mayBeReadAfter(const clang::ForStmt& loop, const clang::VarDecl& variable) {
  if (mayBePointedAt(variable))
    return true;
  if (!graph_) {
    clang::CFG::BuildOptions options;
    options.setAllAlwaysAdd();
    graph_ = clang::CFG::buildCFG(&function_, function_.getBody(), &function_.getASTContext(), options);
  }
  if (!graph_)
    return true;
  const auto* header = std::find_if(graph_->begin(), graph_->end(),
                                    [&](const clang::CFGBlock* block) { return block->getTerminatorStmt() == &loop; });
  if (header == graph_->end())
    return true;
  std::vector<const clang::CFGBlock*> pending{*((*header)->succ_end() - 1)};
  std::unordered_set<const clang::CFGBlock*> seen;
  while (!pending.empty()) {
    const clang::CFGBlock* block = pending.back();
    pending.pop_back();
    if (block == nullptr || !seen.insert(block).second)
      continue;
    const Use use = firstUse(*block, variable, overwritten_);
    if (use == Use::Reads)
      return true;
    if (use == Use::None)
      pending.insert(pending.end(), block->succ_begin(), block->succ_end());
  }
  return false;
}

} // namespace mdh::frontend
