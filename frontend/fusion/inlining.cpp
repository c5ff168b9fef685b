// A map's result becomes part of its consumer's view: the subscripts of each load are solved for the map's point.
#include "frontend/fusion/joins.h"
#include "frontend/fusion/traits.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

/// The loads and operations that all neighbours of a stencil may take together.
constexpr std::size_t mostRepeatedOperations = 28;
/// While its arrays stay in the caches, a stencil waits for its loads, and cannot afford more of them.
constexpr std::int64_t fewestPointsFromMemory = 1 << 23;
/// With a shorter side, a product reads its operands where they lie, and would compute one for each use.
constexpr std::int64_t shortestPackedSide = 128;

/// The only store of a map, with its whole value as one expression.
std::optional<Store> definitionOf(const Hom& map) {
  Substitution values;
  std::optional<Store> definition;
  for (const Stmt& stmt : map.body) {
    if (const auto* let = stmt.as<Let>())
      values[let->var] = ir::substitute(let->value, values);
    else if (stmt.as<Store>() && !definition)
      definition = *ir::substitute(Block{stmt}, values).front().as<Store>();
    else if (!stmt.as<Comment>())
      return std::nullopt;
  }
  return definition;
}

std::size_t operationsOf(const Expr& expr) {
  std::size_t count = 0;
  forEachNode(expr, [&](const Expr& node) { count += node.type() != Scalar::Index && !node.operands().empty(); });
  return count;
}

void requireWithin(const Affine& index, const Dimensions& dimensions, const Expr& extent, Guards& guards) {
  const Expr zero = indexConstant(0), one = indexConstant(1);
  Expr lowest = index.base.toExpr(), highest = lowest;
  for (std::size_t at = 0; at < dimensions.size(); ++at) {
    const Expr slope = index.slopes[at].toExpr();
    if (!asInteger(slope))
      guards.requireAtMost(zero, slope, "a stride is negative");
    Expr& end = asInteger(slope).value_or(0) < 0 ? lowest : highest;
    end = end + slope * (dimensions[at].extent - one);
  }
  constexpr std::string_view reason = "the consumer reads more than was produced";
  guards.requireAtMost(zero, lowest, reason);
  guards.requireAtMost(highest + one, extent, reason);
}

/// The point of the producer that stores `wanted`. It is the only one, since points are independent.
std::optional<Substitution> pointOf(const Expr& stored, const Hom& producer, const Expr& wanted, const Hom& consumer,
                                    Guards& guards) {
  std::vector<Expr> own = stored.operands(), other = wanted.operands();
  if (producer.dimensions.size() == 1) {
    own = {positionOf(stored)};
    other = {positionOf(wanted)};
  }
  if (own.size() != other.size())
    return std::nullopt;
  const VarSet varying = variablesOf(consumer);
  Substitution point;
  for (const Dimension& dimension : producer.dimensions) {
    const auto at = static_cast<std::size_t>(
        std::ranges::find_if(own, [&](const Expr& each) { return uses(each, dimension.index); }) - own.begin());
    const auto subscript = at < own.size() ? affineOf(own[at], {dimension}, variablesOf(producer)) : std::nullopt;
    if (!subscript || subscript->slopes[0].asConstant() != 1)
      return std::nullopt;
    const Expr index = (Polynomial(other[at]) - subscript->base).toExpr();
    const std::optional<Affine> range = affineOf(index, consumer.dimensions, varying);
    if (!range)
      return std::nullopt;
    requireWithin(*range, consumer.dimensions, dimension.extent, guards);
    point[dimension.index] = index;
  }
  const auto error =
      affineOf(ir::substitute(positionOf(stored), point) - positionOf(wanted), consumer.dimensions, varying);
  if (!error)
    return std::nullopt;
  for (const Polynomial& part : error->slopes)
    guards.requireEqual(part.toExpr(), indexConstant(0), "the members' strides differ");
  guards.requireEqual(error->base.toExpr(), indexConstant(0), "the members' offsets differ");
  return point;
}

/// A CPU packs the operand along the output's rows once, and the other again for each block of columns.
bool isPackedOnce(const Hom& product, const Expr& operand) {
  return std::ranges::any_of(accessesOf(product), [&](const Access& access) {
    const Var lanes = access.writes ? contiguousDimensionOf(access.element, product.dimensions) : nullptr;
    return lanes && uses(operand, lanes);
  });
}

/// Whether the consumer keeps its speed with `value` in the place of one of its `count` loads.
bool isAffordable(const Hom& consumer, const Access& access, std::size_t count, const Expr& value, Premises& premises) {
  const Block code{Let{makeVar("value", value.type()), value}};
  const Category category = categoryOf(consumer);
  if (category == Category::Convolution || category == Category::Pooling) // A window is read where it lies.
    return false;
  if (access.isInBody && isProduct(consumer)) {
    const auto [own, other] = splitByUse(dimensionsOf(consumer, false), access.element);
    for (const Dimensions& side : {own, other, dimensionsOf(consumer, true)})
      premises.guards.requireAtMost(indexConstant(shortestPackedSide), pointsOf(side), wouldLose);
    return count == 1 && !isHeavy(code) && (premises.isForGpu || isPackedOnce(consumer, access.element));
  }
  const Dimensions points = access.isInBody ? consumer.dimensions : dimensionsOf(consumer, false);
  if (!splitByUse(points, access.element).second.empty() || hasLoops(consumer.body))
    return false;
  const Var lanes = contiguousDimensionOf(access.element, points);
  const bool turns = std::ranges::any_of(accessesOf(code),
                                         [&](const Access& each) { return isTransposed(each.element, points, lanes); });
  if (count == 1)
    return !turns || (isMap(consumer) && category == Category::Elementwise);
  if (accessesOf(code).size() > 1)
    premises.guards.requireAtMost(indexConstant(fewestPointsFromMemory), pointsOf(points), wouldLose);
  return !turns && !isHeavy(code) && count * operationsOf(value) <= mostRepeatedOperations;
}

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): all joins have one signature
Homs inlineProducer(Hom earlier, Hom later, Premises& premises) {
  const std::optional<Store> definition = isMap(earlier) ? definitionOf(earlier) : std::nullopt;
  if (!definition || definition->buffer->memory == Memory::Private || hasBorders(earlier) ||
      !(isMap(later) || isFold(later)))
    return {};
  const Expr stored = elementOf(*definition);
  const std::size_t array = premises.arrayOf(stored);
  if (!premises.dead.contains(array) || premises.conflictsOf(earlier, later) != Arrays{array})
    return {};
  const auto isOwn = [&](const Access& access) { return premises.arrayOf(access.element) == array; };
  std::vector<Access> loads;
  for (const Access& access : accessesOf(later))
    if (isOwn(access) && (access.writes || std::ranges::count(loads, access.element, &Access::element) == 0))
      loads.push_back(access);
  if (std::ranges::any_of(loads, &Access::writes) || std::ranges::count_if(accessesOf(earlier), isOwn) != 1)
    return {};

  std::unordered_map<Expr, Expr> values;
  for (const Access& access : loads) {
    const std::optional<Substitution> point = pointOf(stored, earlier, access.element, later, premises.guards);
    if (!point)
      return {};
    values[access.element] = ir::substitute(definition->value, *point);
    if (!isAffordable(later, access, loads.size(), values.at(access.element), premises))
      return {};
  }
  premises.requireToRun(earlier);
  return {mapElements(later, [&](const Expr& each) { return values.contains(each) ? values.at(each) : each; })};
}

} // namespace mdh::fusion
