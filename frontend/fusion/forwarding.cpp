#include "frontend/fusion/forwarding.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

/// Those with two accesses that are spelled differently and may be one, or with a subscript that may change.
Arrays unclearArraysOf(const Block& block, const Premises& premises) {
  VarSet changing = declaredIn(block);
  changing.merge(assignedIn(block));
  const auto mayChange = [&](const Expr& subscript) { return readsMemory(subscript) || usesAny(subscript, changing); };
  const auto areApart = [](const Access& first, const Access& second) {
    return first.buffer() == second.buffer() &&
           Polynomial(positionOf(first.element) - positionOf(second.element)).asConstant().value_or(0) != 0;
  };
  const std::vector<Access> accesses = accessesOf(block);
  Arrays unclear;
  for (const Access& access : accesses) {
    const std::size_t array = premises.arrayOf(access.element);
    const auto isUnclear = [&](const Access& store) {
      return store.writes && premises.arrayOf(store.element) == array && store.element != access.element &&
             !areApart(store, access);
    };
    if (std::ranges::any_of(access.element.operands(), mayChange) || std::ranges::any_of(accesses, isUnclear))
      unclear.insert(array);
  }
  return unclear;
}

bool storesConditionally(const Block& block, const Expr& element) {
  return std::ranges::any_of(block, [&](const Stmt& outer) {
    return !outer.as<Store>() && anyStmt({outer}, [&](const Stmt& stmt) {
      return stmt.as<Store>() && elementOf(*stmt.as<Store>()) == element;
    });
  });
}

} // namespace

Forwarded forwardStores(const Block& block, const Premises& premises) {
  const Arrays unclear = unclearArraysOf(block, premises);
  std::vector<Expr> elements;
  std::unordered_map<Expr, Expr> values;
  const Replacement valueOf = [&](const Expr& node) { return values.contains(node) ? values.at(node) : Expr(); };
  const auto assign = [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* store = stmt.as<Store>();
    const Expr value = store ? valueOf(elementOf(*store)) : Expr();
    return value ? std::optional(Block{Assign{*value.as<Var>(), store->value}}) : std::nullopt;
  };

  Forwarded result;
  for (const Stmt& original : block) {
    const Block stmt = rewrite(Block{original}, valueOf);
    const auto* store = stmt.front().as<Store>();
    const Expr element = store ? elementOf(*original.as<Store>()) : Expr();
    if (!isSharedStore(original) || unclear.contains(premises.arrayOf(element))) {
      append(result.code, replaceStmts(stmt, assign));
      continue;
    }
    if (!values.contains(element))
      elements.push_back(element);
    const Var variable = makeVar(store->buffer->name + "_value", element.type());
    values[element] = variable;
    if (storesConditionally(block, element))
      result.code.emplace_back(Declare{variable, store->value});
    else if (store->value.as<Constant>())
      values[element] = store->value;
    else
      result.code.emplace_back(Let{variable, store->value});
  }
  for (const Expr& element : elements)
    result.stores.emplace_back(storeTo(element, values.at(element)));
  return result;
}

} // namespace mdh::fusion
