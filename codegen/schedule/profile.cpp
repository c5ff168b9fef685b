#include "codegen/schedule/profile.h"

#include "ir/half.h"
#include "ir/walk.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t unknownTrips = 64, callOperations = 16, mostOperations = 1 << 20;

std::int64_t operationsIn(const Expr& expr) {
  std::int64_t count = 0;
  forEachNode(expr, [&](const Expr& node) {
    const bool convertsHalf = formatReadBy(node) || formatMadeBy(node);
    if (convertsHalf || (node.as<Op>() && node.type().scalar != Scalar::Index && !node.is(Op::Cast)))
      ++count;
    else if (node.as<Call>())
      count += contains({"fabs", "fmin", "fmax", "copysign"}, node.as<Call>()->function->name) ? 1 : callOperations;
  });
  return count;
}

bool leavesMultipliersIdle(const Form& form) {
  bool adds = false, multiplies = false;
  forEachNode(form.body.block, [&](const Expr& node) {
    adds |= isFloat(node.type().scalar) && (node.is(Op::Add) || node.is(Op::Sub));
    multiplies |= isFloat(node.type().scalar) && node.is(Op::Mul);
  });
  return adds && !multiplies;
}

bool movesWithAny(const Access& access, const Dimensions& dimensions) {
  return std::ranges::any_of(dimensions, [&](std::size_t dimension) { return access.moves(dimension); });
}

/// Contiguous accesses gain and strided ones lose, unless they stay put through the reduced loops.
int scoreOf(const Form& form, const Profile& profile, const std::vector<Access>& outputs, std::size_t dimension) {
  constexpr int gain = 8, storeGain = 10, loss = 24, shortLoss = 32;
  int score = form.dimensions[dimension].reduced ? 0 : 9; // Lanes on a reduced dimension must be combined in the end.
  for (const Access& access : profile.accesses)
    if (access.moves(dimension) && (access.isStore || profile.reduced.empty() || movesWithAny(access, profile.reduced)))
      score += access.isUnit(dimension) ? (access.isStore ? storeGain : gain) : -loss - 2 * access.isStore;
  for (const Access& access : outputs)
    score += access.isUnit(dimension);
  if (asInteger(form.dimensions[dimension].extent).value_or(unknownTrips) < 8)
    score -= shortLoss * static_cast<int>(profile.accesses.size());
  return score;
}

void moveContiguousLast(Dimensions& dimensions, const std::vector<Access>& outputs) {
  moveToBackIf(dimensions, [&](std::size_t dimension) {
    return std::ranges::any_of(outputs, [&](const Access& each) { return each.isStore && each.isUnit(dimension); });
  });
}

Dimensions usedBy(const Operand& operand, const Form& form, Dimensions among) {
  std::erase_if(among, [&](std::size_t each) { return !uses(operand.value, form.dimensions[each].index); });
  return among;
}

Dimensions minus(Dimensions all, const Dimensions& unwanted) {
  std::erase_if(all, [&](std::size_t each) { return contains(unwanted, each); });
  return all;
}

/// `first` and `second` are the dimensions that only one of two operands uses.
OuterProduct orient(Dimensions first, Dimensions second, const Profile& profile, const std::vector<Access>& outputs) {
  if (second.back() < first.back())
    std::swap(first, second);
  Dimensions all = joined(first, second);
  moveContiguousLast(all, outputs);
  if (contains(first, all.back()))
    std::swap(first, second);
  moveContiguousLast(second, outputs);
  return {minus(profile.concatenated, all), std::move(first), std::move(second), {}, {}};
}

std::optional<OuterProduct> findOuterProduct(const Form& form, const Profile& profile,
                                             const std::vector<Access>& outputs) {
  const std::vector<Operand>& operands = form.body.operands;
  std::vector<std::size_t> streams;
  for (std::size_t operand = 0; operand < operands.size(); ++operand)
    if (!usedBy(operands[operand], form, profile.reduced).empty())
      streams.push_back(operand);
  std::optional<OuterProduct> product;
  for (std::size_t first : streams)
    for (std::size_t second : streams) {
      const Dimensions left = usedBy(operands[first], form, profile.concatenated);
      const Dimensions right = usedBy(operands[second], form, profile.concatenated);
      if (!product && !minus(left, right).empty() && !minus(right, left).empty())
        product = orient(minus(left, right), minus(right, left), profile, outputs);
    }
  if (!product)
    return product;
  for (std::size_t operand : streams) {
    const bool usesRows = !usedBy(operands[operand], form, product->rows).empty();
    if (usesRows == usedBy(operands[operand], form, product->columns).empty())
      (usesRows ? product->rowOperands : product->columnOperands).push_back(operand);
  }
  return product;
}

std::optional<OuterProduct> findSharedWeights(const Form& form, const Profile& profile,
                                              const std::vector<Access>& outputs) {
  const std::size_t lanes = form.partialOrder.back();
  if (std::ranges::none_of(outputs, [&](const Access& each) { return each.isStore && each.isUnit(lanes); }) ||
      asInteger(form.dimensions[lanes].extent).value_or(unknownTrips) < 8)
    return std::nullopt;
  OuterProduct product{{}, without(profile.concatenated, lanes), {lanes}, {}, {}};
  for (std::size_t at = 0; at < form.body.operands.size(); ++at) {
    const Operand& operand = form.body.operands[at];
    if (usedBy(operand, form, profile.reduced).empty())
      continue;
    if (usedBy(operand, form, {lanes}).empty())
      return std::nullopt;
    if (const Dimensions sharing = minus(product.rows, usedBy(operand, form, product.rows)); !sharing.empty()) {
      product.rows = sharing;
      product.columnOperands.push_back(at);
    } else if (!accessOf(loadsIn(operand.value).front(), form.dimensions).isUnit(lanes)) {
      return std::nullopt;
    }
  }
  product.batch = minus(without(profile.concatenated, lanes), product.rows);
  return product.columnOperands.empty() ? std::nullopt : std::optional(product);
}

} // namespace

Profile::Profile(const Form& form)
    : concatenated(form.dimensionsWhere(false)), reduced(form.dimensionsWhere(true)),
      accesses(accessesOf(form.body.inlined(), form.dimensions)),
      operations(std::max<std::int64_t>(1, operationsIn(form.bodyWithOperators()))) {
  for (const Reduction& reduction : form.reductions)
    accumulators += std::ssize(reduction.components);
  onlyAdds = leavesMultipliersIdle(form);
  const std::vector<Access> outputs = accessesOf(form.finish.inlined(), form.dimensions);
  for (std::size_t dimension = 0; dimension < form.dimensions.size(); ++dimension)
    if (!contiguous || scoreOf(form, *this, outputs, dimension) >= scoreOf(form, *this, outputs, *contiguous))
      contiguous = dimension;
  if (form.mayRepeatPoints() && accumulators > 0 && (!form.isOrdered() || reduced.size() == 1)) {
    outerProduct = findOuterProduct(form, *this, outputs);
    if (!concatenated.empty())
      sharedWeights = findSharedWeights(form, *this, outputs);
  }
}

std::int64_t operationsIn(const Block& block) {
  std::int64_t count = 0;
  for (const Stmt& stmt : block) {
    count += stmt.as<Update>() || stmt.as<Store>();
    for (const Expr& expr : expressionsOf(stmt))
      count += operationsIn(expr);
    std::int64_t trips = stmt.as<Loop>() ? unknownTrips : 1;
    if (const auto* loop = stmt.as<For>())
      trips = std::clamp<std::int64_t>(asInteger(loop->end - loop->begin).value_or(unknownTrips), 1, mostOperations);
    for (const Block* inner : blocksOf(stmt))
      count += trips * operationsIn(*inner);
    count = std::min(count, mostOperations);
  }
  return count;
}

int laneBytesOf(const Form& form) {
  int bytes = 4; // C computes in `int` at least.
  for (const Reduction& reduction : form.reductions)
    bytes = std::max(
        bytes, sizeOf((reduction.user ? reduction.components.back() : reduction.components.front())->type.scalar));
  for (const Scatter& scatter : form.scatters)
    bytes = std::max(bytes, sizeOf(scatter.targets.front().type().scalar));
  for (const Access& access : accessesOf(form.body.inlined(), form.dimensions))
    bytes = std::max(bytes, sizeOf(access.buffer->element.scalar));
  return bytes;
}

Dimensions without(Dimensions dimensions, std::size_t unwanted) {
  std::erase(dimensions, unwanted);
  return dimensions;
}

} // namespace mdh::codegen
