#include "frontend/translate/function_facts.h"

#include "frontend/translate/ast_walk.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Analysis/CFG.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <vector>

namespace mdh::frontend {
namespace {

using llvm::dyn_cast;

} // namespace

/// The function's control flow, indexed so that a question about one variable visits only the blocks where it is live.
class FunctionFacts::Flow {
public:
  Flow(const clang::FunctionDecl& function, const std::unordered_set<const clang::Stmt*>& overwritten) {
    clang::CFG::BuildOptions options;
    options.setAllAlwaysAdd();
    graph_ = clang::CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options);
    if (!graph_)
      return;
    for (const clang::CFGBlock* block : *graph_) {
      headers_.emplace(block->getTerminatorStmt(), block);
      for (const clang::CFGElement& element : *block)
        if (const std::optional<clang::CFGStmt> holder = element.getAs<clang::CFGStmt>())
          if (!overwritten.contains(holder->getStmt()))
            note(*holder->getStmt(), block);
    }
  }

  bool mayBeReadAfter(const clang::ForStmt& loop, const clang::VarDecl& variable) {
    const auto header = headers_.find(&loop);
    return header == headers_.end() || liveBlocksOf(variable).contains(*(header->second->succ_end() - 1));
  }

  const clang::DeclRefExpr* readOnEntry(const clang::ForStmt& loop, const clang::VarDecl& variable) {
    const auto header = headers_.find(&loop);
    if (header == headers_.end())
      return nullptr;
    const FirstUses& uses = firstUses_[&variable];
    Blocks seen{nullptr, header->second, *(header->second->succ_end() - 1)};
    for (std::deque<const clang::CFGBlock*> pending{*header->second->succ_begin()}; !pending.empty();
         pending.pop_front()) {
      const clang::CFGBlock* block = pending.front();
      if (!seen.insert(block).second)
        continue;
      if (const auto use = uses.find(block); use == uses.end())
        pending.insert(pending.end(), block->succ_begin(), block->succ_end());
      else if (use->second != nullptr)
        return use->second;
    }
    return nullptr;
  }

private:
  using Blocks = std::unordered_set<const clang::CFGBlock*>;
  /// For each block that uses a variable: the read that comes first, or null if the block overwrites it first.
  using FirstUses = std::unordered_map<const clang::CFGBlock*, const clang::DeclRefExpr*>;

  void note(const clang::Stmt& stmt, const clang::CFGBlock* block) {
    if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt)) {
      firstUses_[reference->getDecl()].emplace(block, reference);
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
      if (binary->getOpcode() == clang::BO_Assign)
        firstUses_[variableOf(binary->getLHS())].emplace(block, nullptr);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
      for (const clang::Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration); variable != nullptr && variable->hasInit())
          firstUses_[variable].emplace(block, nullptr);
    }
  }

  /// The blocks from whose start a read of the variable can be reached before it is overwritten.
  const Blocks& liveBlocksOf(const clang::VarDecl& variable) {
    const auto [known, isNew] = liveBlocks_.try_emplace(&variable);
    Blocks& live = known->second;
    if (!isNew)
      return live;
    const FirstUses& uses = firstUses_[&variable];
    std::vector<const clang::CFGBlock*> pending;
    for (const auto& [block, read] : uses)
      if (read != nullptr)
        pending.push_back(block);
    while (!pending.empty()) {
      const clang::CFGBlock* block = pending.back();
      pending.pop_back();
      if (live.insert(block).second)
        std::copy_if(block->pred_begin(), block->pred_end(), std::back_inserter(pending),
                     [&](const clang::CFGBlock* before) { return before != nullptr && !uses.contains(before); });
    }
    return live;
  }

  std::unique_ptr<clang::CFG> graph_;
  std::unordered_map<const clang::Stmt*, const clang::CFGBlock*> headers_; ///< By the statement that ends them.
  std::unordered_map<const clang::Decl*, FirstUses> firstUses_;
  std::unordered_map<const clang::Decl*, Blocks> liveBlocks_;
};

FunctionFacts::FunctionFacts(const clang::FunctionDecl& function) : function_(function) {
  for (const clang::ParmVarDecl* parameter : function.parameters())
    names_.insert(parameter->getNameAsString());
  for (const clang::Decl* declaration : function.decls()) {
    if (const auto* enumeration = dyn_cast<clang::EnumDecl>(declaration))
      for (const clang::EnumConstantDecl* constant : enumeration->enumerators())
        names_.insert(constant->getNameAsString());
  }
  if (const clang::Stmt* body = function.getBody())
    noteWithin(*body);
}

FunctionFacts::~FunctionFacts() = default;

void FunctionFacts::noteWithin(const clang::Stmt& top) {
  walk(top, [&](const clang::Stmt& stmt) {
    note(stmt);
    // The body of an OpenMP region is not among its children.
    if (const auto* captured = dyn_cast<clang::CapturedStmt>(&stmt))
      noteWithin(*captured->getCapturedStmt());
    return true;
  });
}

void FunctionFacts::note(const clang::Stmt& stmt) {
  if (const clang::Expr* target = assignedBy(stmt))
    assigned_.insert(variableOf(target));
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt)) {
    if (unary->getOpcode() == clang::UO_AddrOf)
      escaping_.insert(variableOf(unary->getSubExpr()));
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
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

FunctionFacts::Flow& FunctionFacts::flow() {
  if (!flow_)
    flow_ = std::make_unique<Flow>(function_, overwritten_);
  return *flow_;
}

bool FunctionFacts::mayBeReadAfter(const clang::ForStmt& loop, const clang::VarDecl& variable) {
  return mayBePointedAt(variable) || flow().mayBeReadAfter(loop, variable);
}

const clang::DeclRefExpr* FunctionFacts::readOnEntry(const clang::ForStmt& loop, const clang::VarDecl& variable) {
  return flow().readOnEntry(loop, variable);
}

} // namespace mdh::frontend
