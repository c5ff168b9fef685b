#include "frontend/analysis/control_flow.h"

#include "frontend/analysis/queries.h"

#include <bit>

namespace mdh::analysis {
namespace {

constexpr int maxBranchChain = 100;
constexpr int maxExpressionNodes = 200;

bool exitsTo(const Stmt& stmt, const Label& label) {
  if (const auto* exit = stmt.as<Exit>())
    return exit->label == label;
  return std::ranges::any_of(blocksOf(stmt), [&](const Block* block) {
    return std::ranges::any_of(*block, [&](const Stmt& inner) { return exitsTo(inner, label); });
  });
}

/// Moves what follows a branch that exits into the other branch.
bool removeExits(Block& block, const Label& label, int depth) {
  const auto first = std::ranges::find_if(block, [&](const Stmt& stmt) { return exitsTo(stmt, label); });
  if (first == block.end())
    return true;
  if (first->as<Exit>() != nullptr) {
    block.erase(first, block.end());
    return true;
  }
  auto* branch = std::get_if<If>(&first->kind);
  if (branch == nullptr || depth > maxBranchChain)
    return false;
  Block rest(std::make_move_iterator(first + 1), std::make_move_iterator(block.end()));
  block.erase(first + 1, block.end());
  if (!rest.empty() && mayFallThrough(branch->then) && mayFallThrough(branch->otherwise))
    return false;
  if (mayFallThrough(branch->then))
    append(branch->then, std::move(rest));
  else if (mayFallThrough(branch->otherwise))
    append(branch->otherwise, std::move(rest));
  if (!removeExits(branch->then, label, depth + 1) || !removeExits(branch->otherwise, label, depth + 1))
    return false;
  if (branch->then.empty())
    *branch = If{negation(branch->condition), std::move(branch->otherwise)};
  return true;
}

bool execute(const Block& block, Substitution& values);

bool executeBranch(const If& branch, Substitution& values) {
  const Expr condition = substitute(branch.condition, values);
  Substitution ifTrue = values;
  Substitution ifFalse = values;
  if (!execute(branch.then, ifTrue) || !execute(branch.otherwise, ifFalse))
    return false;
  for (auto& [variable, value] : values) {
    const Expr& chosen = ifTrue.at(variable);
    value = chosen == ifFalse.at(variable) ? chosen : select(condition, chosen, ifFalse.at(variable));
    if (!fitsIn(value, maxExpressionNodes))
      return false;
  }
  return true;
}

bool execute(const Block& block, Substitution& values) {
  const auto set = [&](const Var& variable, const Expr& value) {
    const Expr known = substitute(value, values);
    values[variable] = known;
    return fitsIn(known, maxExpressionNodes);
  };
  return std::ranges::all_of(block, [&](const Stmt& stmt) {
    if (const auto* let = stmt.as<Let>())
      return set(let->var, let->value);
    if (const auto* declare = stmt.as<Declare>())
      return set(declare->var, declare->value);
    if (const auto* assign = stmt.as<Assign>())
      return values.contains(assign->var) && set(assign->var, assign->value);
    return stmt.as<If>() != nullptr && executeBranch(*stmt.as<If>(), values);
  });
}

} // namespace

Expr inWholeUnits(const Expr& bytes, std::int64_t unit) {
  // Not through `binary`, which would fold a constant and drop its remainder.
  return {Op::Shr, Scalar::Index, {bytes, indexConstant(std::countr_zero(static_cast<std::uint64_t>(unit)))}};
}

bool mayFallThrough(const Block& block) {
  return std::ranges::none_of(block, [](const Stmt& stmt) {
    const auto* branch = stmt.as<If>();
    return stmt.as<Exit>() != nullptr ||
           (branch != nullptr && !mayFallThrough(branch->then) && !mayFallThrough(branch->otherwise));
  });
}

Block scoped(const Label& label, Block body) {
  if (std::ranges::none_of(body, [&](const Stmt& stmt) { return exitsTo(stmt, label); }))
    return body;
  if (Block structured = body; removeExits(structured, label, 0))
    return structured;
  return {Scope{label, std::move(body)}};
}

Expr asExpression(const Block& block, const Expr& result) {
  if (block.empty())
    return result;
  Substitution values;
  if (!execute(block, values))
    return {};
  const Expr value = substitute(result, values);
  return fitsIn(value, maxExpressionNodes) ? value : Expr();
}

} // namespace mdh::analysis
