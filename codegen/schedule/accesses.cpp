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

Expr withAlignedRuns(Expr before, const Expr& load, const Access& access, const std::vector<Dimension>& dimensions,
                     std::size_t inner, const Expr& run) {
  Substitution origin;
  for (std::size_t dimension = 0; dimension < dimensions.size(); ++dimension) {
    origin[dimensions[dimension].index] = number(0);
    if (dimension != inner && access.moves(dimension))
      before = both(before, isMultiple(access.strides[dimension], run));
  }
  return both(before, Expr(Primitive::IsAligned, Scalar::Bool, {substitute(load, origin), run}));
}

void forEachAccess(const Block& block, const std::function<void(const Element&, bool isStore)>& visit) {
  forEachNode(block, [&](const Expr& node) {
    if (const auto* access = node.as<Load>(); access && access->buffer->memory != Memory::Private)
      visit({access->buffer, node.operands()}, false);
  });
  forEachStmt(block, [&](const Stmt& stmt) {
    if (isSharedStore(stmt))
      visit({stmt.as<Store>()->buffer, stmt.as<Store>()->subscripts}, true);
  });
}

std::vector<Access> accessesOf(const Block& block, const std::vector<Dimension>& dimensions) {
  std::vector<Access> accesses;
  forEachAccess(block, [&](const Element& element, bool isStore) {
    accesses.push_back(accessOf(load(element.buffer, element.subscripts), dimensions));
    accesses.back().isStore = isStore;
  });
  return accesses;
}

Expr withoutSharedLoads(const Expr& expr) {
  return rewrite(expr, [](const Expr& node) {
    const bool isShared = node.as<Load>() && node.as<Load>()->buffer->memory != Memory::Private;
    return isShared ? Expr(makeVar("element", node.type())) : Expr();
  });
}

bool usesAsValue(const Block& block, const Var& variable) {
  const auto isUsedIn = [&](const Expr& expr) { return uses(withoutSharedLoads(expr), variable); };
  return anyStmt(block, [&](const Stmt& stmt) {
    return isSharedStore(stmt) ? isUsedIn(stmt.as<Store>()->value) : std::ranges::any_of(expressionsOf(stmt), isUsedIn);
  });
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
