#include "codegen/mlir/operands.h"

#include "codegen/schedule/aliases.h"
#include "ir/views.h"

#include <algorithm>
#include <numeric>

namespace mdh::codegen::mlir {
namespace {

using namespace ir;
using Elements = std::unordered_set<Expr>;

void addCommon(const Elements& first, const Elements& second, Elements& out) {
  for (const Expr& element : first)
    if (second.contains(element))
      out.insert(element);
}

/// Adds every node that is evaluated whenever `expr` is.
void addCertain(const Expr& expr, Elements& out) {
  if (!readsMemory(expr) || !out.insert(expr).second)
    return;
  if (!expr.is(Op::Select)) {
    for (const Expr& operand : expr.operands())
      addCertain(operand, out);
    return;
  }
  addCertain(expr.operand(0), out);
  Elements ifTrue, ifFalse;
  addCertain(expr.operand(1), ifTrue);
  addCertain(expr.operand(2), ifFalse);
  addCommon(ifTrue, ifFalse, out);
}

Elements certainIn(const Block& block) {
  Elements out;
  for (const Stmt& stmt : block) {
    for (const Expr& expr : expressionsOf(stmt))
      addCertain(expr, out);
    if (const auto* store = stmt.as<Store>())
      out.insert(load(store->buffer, store->subscripts));
    if (const auto* test = stmt.as<If>())
      addCommon(certainIn(test->then), certainIn(test->otherwise), out);
  }
  return out;
}

/// Times count the statements at the top of the body. A `Store` there stores after it has loaded.
struct Use {
  Expr element;
  std::size_t lastAccess = 0;
  std::optional<std::size_t> firstStore = {};
};

std::vector<Use> usesIn(const Block& body) {
  std::vector<Use> uses;
  std::unordered_map<Expr, std::size_t> positions;
  const auto note = [&](const Expr& element, std::size_t time, bool isStore) {
    const auto [entry, isNew] = positions.emplace(element, uses.size());
    Use& use = isNew ? uses.emplace_back(Use{element}) : uses[entry->second];
    use.lastAccess = time;
    if (isStore && !use.firstStore)
      use.firstStore = time;
  };
  for (std::size_t at = 0; at < body.size(); ++at) {
    forEachNode(Block{body[at]}, [&](const Expr& node) {
      if (node.as<Load>() != nullptr)
        note(node, 2 * at, false);
    });
    forEachStmt({body[at]}, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>())
        note(load(store->buffer, store->subscripts), (2 * at) + (body[at].as<Store>() != nullptr ? 1 : 0), true);
    });
  }
  return uses;
}

/// An operand is loaded before the body and stored after it, so `later` would miss the store.
bool mustFollow(const Use& later, const Use& store) {
  const Buffer &first = store.element.as<Load>()->buffer, &second = later.element.as<Load>()->buffer;
  return &later != &store && store.firstStore && later.lastAccess >= *store.firstStore && mayAlias(first, second) &&
         (first != second || distanceBetween(store.element, later.element).value_or(0) == 0);
}

Operand operandFor(const Expr& element, const Stage& stage) {
  Operand operand{element};
  const Polynomial position(flatIndex(operand.buffer(), element.operands()));
  VarSet indices;
  std::vector<std::int64_t> slopes;
  for (const Dimension& dimension : stage.dimensions) {
    indices.insert(dimension.index);
    const auto subscript =
        std::ranges::find_if(element.operands(), [&](const Expr& one) { return uses(one, dimension.index); });
    operand.subscriptOf.push_back(static_cast<std::size_t>(subscript - element.operands().begin()));
    const Polynomial& stride =
        operand.strides.emplace_back(position.coefficientOf(dimension.index).value_or(Polynomial()));
    slopes.push_back(stride.isZero() ? 0 : std::abs(stride.terms().front().coefficient));
    if (!stride.isZero())
      operand.order.push_back(operand.strides.size() - 1);
  }
  sortBy(operand.order,
         [&](std::size_t dimension) { return std::pair(operand.subscriptOf[dimension], -slopes[dimension]); });
  operand.offset = position.withoutTermsUsing(indices).toExpr();
  return operand;
}

} // namespace

StageOperands operandsOf(const Stage& stage, const std::vector<Expr>& homes) {
  Elements certain = certainIn(stage.body);
  certain.insert(homes.begin(), homes.end());
  VarSet varying = declaredIn(stage.body);
  for (const Dimension& dimension : stage.dimensions)
    varying.insert(dimension.index);
  VarSet counters;
  forEachStmt(stage.body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<For>())
      counters.insert(loop->var);
  });
  const std::vector<Use> uses = usesIn(stage.body);
  StageOperands operands;
  for (const Use& use : uses) {
    const Buffer& buffer = use.element.as<Load>()->buffer;
    if (buffer->memory == Memory::Private)
      continue;
    const Expr position = flatIndex(buffer, use.element.operands());
    std::string obstacle;
    if (usesAny(position, counters))
      obstacle =
          "in an inner loop that has varying bounds, an early exit or dependent iterations, or lies in a reduction";
    else if (!isSpeculatable(position) || !isAffine(position, stage.dimensions, varying))
      obstacle = "at subscripts that are not affine in the counters";
    else if (!certain.contains(use.element))
      obstacle = "only under a condition or in a triangle, but an operand is written at every point of a box";
    else if (std::ranges::any_of(uses,
                                 [&](const Use& other) { return mustFollow(other, use) || mustFollow(use, other); }))
      obstacle = "at an element that the same iteration may also reach with other subscripts";
    if (obstacle.empty())
      (use.firstStore ? operands.outputs : operands.inputs).push_back(operandFor(use.element, stage));
    else if (use.firstStore && operands.obstacle.empty())
      operands.obstacle = "'" + buffer->name + "' is stored " + obstacle;
  }
  return operands;
}

View::Axis axisAlong(std::size_t dimension, const Operand& operand, const Stage& stage) {
  return {stage.dimensions[dimension].extent, operand.strides[dimension].toExpr(), {{dimension, 1}}};
}

std::optional<View::Axis> slidingAxis(std::size_t position, std::size_t window, const Operand& operand,
                                      const Stage& stage) {
  const Polynomial &outer = operand.strides[position], &inner = operand.strides[window];
  const std::int64_t first = outer.terms().front().coefficient, second = inner.terms().front().coefficient;
  if (operand.subscriptOf[position] != operand.subscriptOf[window] || first <= 0 || second <= 0 ||
      outer * Polynomial(second) != inner * Polynomial(first))
    return std::nullopt;
  const std::int64_t step = first / std::gcd(first, second), dilation = second / std::gcd(first, second);
  std::vector<Polynomial::Term> unit = outer.terms();
  for (Polynomial::Term& term : unit)
    term.coefficient /= step;
  const Expr &positions = stage.dimensions[position].extent, &width = stage.dimensions[window].extent;
  const Expr reach = number(step) * positions + number(dilation) * width + number(1 - step - dilation);
  const Expr size = select(both(less(number(0), positions), less(number(0), width)), reach, number(0));
  return View::Axis{size, Polynomial(unit).toExpr(), {{position, step}, {window, dilation}}};
}

View viewOf(const Operand& operand, const Stage& stage, bool isInput) {
  View view{operand.buffer(), operand.offset};
  const std::vector<std::size_t>& order = operand.order;
  for (std::size_t at = 0; at < order.size(); ++at) {
    const std::optional<View::Axis> sliding =
        isInput && at + 1 < order.size() ? slidingAxis(order[at], order[at + 1], operand, stage) : std::nullopt;
    // The rows of a flat array do not overlap.
    const bool slides = sliding && !isNumber(stage.dimensions[order[at + 1]].extent * number(sliding->terms[1].second),
                                             sliding->terms[0].second);
    view.axes.push_back(slides ? *sliding : axisAlong(order[at], operand, stage));
    at += slides ? 1 : 0;
  }
  return view;
}

View shapeOf(const std::vector<std::size_t>& dimensions, const Stage& stage) {
  View view{nullptr, number(0)};
  for (const std::size_t dimension : dimensions)
    view.axes.push_back({stage.dimensions[dimension].extent, number(0), {{dimension, 1}}});
  return view;
}

} // namespace mdh::codegen::mlir
