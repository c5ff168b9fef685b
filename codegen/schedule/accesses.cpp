#include "codegen/schedule/accesses.h"

#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {

using namespace ir;

Access accessOf(const Expr& load, const std::vector<Dimension>& dimensions) {
  Access access{load.as<Load>()->buffer, false, {}};
  const Polynomial address(flatIndex(access.buffer, load.operands()));
  VarSet indices;
  for (const Dimension& dimension : dimensions)
    indices.insert(dimension.index);
  for (const Dimension& dimension : dimensions) {
    const std::optional<Polynomial> stride = address.coefficientOf(dimension.index);
    const Expr value = stride ? stride->toExpr() : Expr();
    access.strides.push_back(value && !usesAny(value, indices) && !readsMemory(value) ? value : Expr());
  }
  return access;
}

std::vector<Access> accessesOf(const Block& block, const std::vector<Dimension>& dimensions) {
  std::vector<Access> accesses;
  auto add = [&](const Expr& element, bool isStore) {
    if (element.as<Load>() && element.as<Load>()->buffer->memory != Memory::Private) {
      accesses.push_back(accessOf(element, dimensions));
      accesses.back().isStore = isStore;
    }
  };
  forEachNode(block, [&](const Expr& node) { add(node, false); });
  forEachStmt(block, [&](const Stmt& stmt) {
    if (const auto* store = stmt.as<Store>())
      add(load(store->buffer, store->subscripts), true);
  });
  return accesses;
}

std::ptrdiff_t subscriptUsing(const Expr& load, const Dimension& dimension) {
  std::ptrdiff_t at = std::ssize(load.operands()) - 1;
  while (at >= 0 && !uses(load.operands()[at], dimension.index))
    --at;
  return at;
}

std::vector<Expr> loadsIn(const Expr& expr) {
  std::vector<Expr> loads;
  forEachNode(expr, [&](const Expr& node) {
    if (node.as<Load>() && std::ranges::find(loads, node) == loads.end())
      loads.push_back(node);
  });
  return loads;
}

} // namespace mdh::codegen
