#include "codegen/schedule/promotion.h"

#include "codegen/schedule/reduction.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

Expr targetOf(const Stmt& stmt) {
  return stmt.as<Store>() ? load(stmt.as<Store>()->buffer, stmt.as<Store>()->subscripts) : Expr();
}

bool canPromote(const Expr& element, const For& loop, const Aliases& aliases) {
  VarSet changing = declaredIn({loop});
  bool isRead = false, isShared = false;
  const auto meet = [&](const Expr& other) { isShared |= other != element && aliases.mayBeSame(element, other); };
  forEachStmt(loop.body, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>())
      changing.insert(assign->var);
    if (const Expr target = targetOf(stmt))
      meet(target);
  });
  forEachNode(loop.body, [&](const Expr& node) {
    isRead |= node == element;
    if (node.as<Load>())
      meet(node);
  });
  return isRead && !isShared && element.as<Load>()->buffer->memory == Memory::Argument && !usesAny(element, changing) &&
         std::ranges::all_of(element.operands(), isSpeculatable);
}

std::optional<Block> promoted(For loop, const Aliases& aliases) {
  const bool isPlain = !anyStmt(loop.body, [](const Stmt& stmt) {
    return stmt.as<For>() || stmt.as<Loop>() || stmt.as<Exit>() || stmt.as<Update>();
  });
  Block before, after;
  for (std::size_t at = 0; isPlain && at < loop.body.size(); ++at) {
    const Expr element = targetOf(loop.body[at]);
    if (!element || !canPromote(element, loop, aliases))
      continue;
    const Var kept = makeVar(element.as<Load>()->buffer->name + "_kept", element.type());
    const Block assigning = replaceStmts(loop.body, [&](const Stmt& stmt) -> std::optional<Block> {
      return targetOf(stmt) == element ? std::optional(Block{Assign{kept, stmt.as<Store>()->value}}) : std::nullopt;
    });
    loop.body = rewrite(assigning, [&](const Expr& node) { return node == element ? kept : Expr(); });
    before.emplace_back(Declare{kept, element});
    after.push_back(storeTo(element, kept));
  }
  if (before.empty())
    return std::nullopt;
  return branch(less(loop.begin, loop.end), joined(joined(before, {loop}), after));
}

} // namespace

Block promoteElements(const Block& block, const Aliases& aliases) {
  return replaceStmts(
      block, [&](const Stmt& stmt) { return stmt.as<For>() ? promoted(*stmt.as<For>(), aliases) : std::nullopt; });
}

} // namespace mdh::codegen
