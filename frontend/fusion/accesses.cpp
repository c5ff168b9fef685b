#include "frontend/fusion/accesses.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

bool isShared(const Expr& node) { return node.as<Load>() && node.as<Load>()->buffer->memory != Memory::Private; }

Hom transform(Hom hom, const std::function<Expr(const Expr&)>& onExpr,
              const std::function<Block(const Block&)>& onBlock) {
  const auto onElement = [&](Element& element) {
    const Expr moved = onExpr(load(element.buffer, element.subscripts));
    element = {moved.as<Load>()->buffer, moved.operands()};
  };
  std::ranges::transform(hom.constraints, hom.constraints.begin(), onExpr);
  for (Accumulator& result : hom.results) {
    if (result.target)
      onElement(*result.target);
    std::ranges::for_each(result.followerTargets, onElement);
    if (result.user) {
      result.user->block = onBlock(result.user->block);
      std::ranges::transform(result.user->values, result.user->values.begin(), onExpr);
    }
  }
  for (Block* block : {&hom.init, &hom.body, &hom.finish})
    *block = onBlock(*block);
  return hom;
}

} // namespace

std::vector<Access> accessesOf(const Block& block) {
  std::vector<Access> accesses;
  forEachNode(block, [&](const Expr& node) {
    if (isShared(node))
      accesses.push_back({.element = node, .reads = true});
  });
  forEachStmt(block, [&](const Stmt& stmt) {
    if (isSharedStore(stmt))
      accesses.push_back({.element = elementOf(*stmt.as<Store>()), .writes = true});
  });
  return accesses;
}

std::vector<Access> accessesOf(const Hom& hom) {
  std::vector<Access> accesses;
  const auto add = [&](const Block& block, bool isInBody) {
    for (const Access& access : accessesOf(block))
      accesses.emplace_back(access).isInBody = isInBody;
  };
  add(hom.body, true);
  add(hom.init, false);
  add(hom.finish, false);
  for (const Accumulator& result : hom.results) {
    for (const Element& target : result.targets())
      accesses.push_back({.element = load(target.buffer, target.subscripts), .reads = true, .writes = true});
    if (result.user)
      add(result.user->code(), true);
  }
  return accesses;
}

Expr elementOf(const Store& store) { return load(store.buffer, store.subscripts); }

Store storeTo(const Expr& element, const Expr& value) {
  return {element.as<Load>()->buffer, element.operands(), value};
}

Expr positionOf(const Expr& element) { return flatIndex(element.as<Load>()->buffer, element.operands()); }

Hom mapElements(const Hom& hom, const std::function<Expr(const Expr&)>& move) {
  const Replacement replace = [&](const Expr& node) {
    if (!isShared(node))
      return Expr();
    std::vector<Expr> subscripts;
    for (const Expr& subscript : node.operands())
      subscripts.push_back(rewrite(subscript, replace));
    return move(load(node.as<Load>()->buffer, subscripts));
  };
  const auto moveStore = [&](const Stmt& stmt) -> std::optional<Block> {
    if (!isSharedStore(stmt))
      return std::nullopt;
    const Store& store = *stmt.as<Store>();
    return Block{storeTo(move(elementOf(store)), store.value)};
  };
  return transform(
      hom, [&](const Expr& expr) { return rewrite(expr, replace); },
      [&](const Block& block) { return replaceStmts(rewrite(block, replace), moveStore); });
}

Hom substitute(const Hom& hom, const Substitution& values) {
  return transform(
      hom, [&](const Expr& expr) { return ir::substitute(expr, values); },
      [&](const Block& block) { return ir::substitute(block, values); });
}

std::optional<Affine> affineOf(const Expr& expr, const Dimensions& dimensions, const VarSet& varying) {
  if (!isAffine(expr, dimensions, varying))
    return std::nullopt;
  const Polynomial whole(expr);
  Affine affine{{}, whole.withoutTermsUsing(varying)};
  for (const Dimension& dimension : dimensions)
    affine.slopes.push_back(*whole.coefficientOf(dimension.index));
  return affine;
}

Dimensions dimensionsOf(const Hom& hom, bool reduced) {
  Dimensions dimensions = hom.dimensions;
  std::erase_if(dimensions, [&](const Dimension& dimension) { return dimension.reduced != reduced; });
  return dimensions;
}

bool usesAny(const Expr& expr, const Dimensions& dimensions) {
  return std::ranges::any_of(dimensions, [&](const Dimension& dimension) { return uses(expr, dimension.index); });
}

std::pair<Dimensions, Dimensions> splitByUse(const Dimensions& dimensions, const Expr& expr) {
  std::pair<Dimensions, Dimensions> parts;
  for (const Dimension& dimension : dimensions)
    (uses(expr, dimension.index) ? parts.first : parts.second).push_back(dimension);
  return parts;
}

Expr pointsOf(const Dimensions& dimensions) {
  Expr points = indexConstant(1);
  for (const Dimension& dimension : dimensions)
    points = points * dimension.extent;
  return points;
}

} // namespace mdh::fusion
