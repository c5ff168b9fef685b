#include "codegen/lower/dead_code.h"

#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

template <class Visit> void forEachUse(const Stmt& stmt, Visit visit) {
  for (const Expr& expr : expressionsOf(stmt))
    forEachNode(expr, [&](const Expr& node) {
      if (const auto* variable = node.as<Var>())
        visit(*variable);
    });
}

bool isEmptyControl(const Stmt& stmt) {
  return (stmt.as<If>() || stmt.as<For>()) && std::ranges::all_of(blocksOf(stmt), &Block::empty);
}

/// Adds what the kept statements need from outside the block to `needed`.
Block sweep(const Block& block, VarSet& needed) {
  VarSet live;
  Block kept;
  for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
    if (const auto* let = stmt->as<Let>(); let && live.erase(let->var) == 0)
      continue;
    Stmt swept =
        mapParts(*stmt, [](const Expr& expr) { return expr; }, [&](const Block& inner) { return sweep(inner, live); });
    if (isEmptyControl(swept))
      continue;
    forEachUse(swept, [&](const Var& variable) { live.insert(variable); });
    kept.push_back(std::move(swept));
  }
  std::ranges::reverse(kept);
  needed.merge(live);
  return kept;
}

void collectFree(const Block& block, VarSet declared, std::vector<Var>& found) {
  for (const Stmt& stmt : block) {
    forEachUse(stmt, [&](const Var& variable) {
      if (!declared.contains(variable) && std::ranges::find(found, variable) == found.end())
        found.push_back(variable);
    });
    if (const auto* let = stmt.as<Let>())
      declared.insert(let->var);
    if (const auto* declare = stmt.as<Declare>())
      declared.insert(declare->var);
    for (const Block* inner : blocksOf(stmt)) {
      VarSet inside = declared;
      if (const auto* loop = stmt.as<For>())
        inside.insert(loop->var);
      collectFree(*inner, std::move(inside), found);
    }
  }
}

} // namespace

Block removeDeadCode(const Block& block) {
  VarSet needed;
  return sweep(block, needed);
}

std::vector<Var> freeVariables(const Block& block) {
  std::vector<Var> found;
  collectFree(block, {}, found);
  return found;
}

} // namespace mdh::codegen
