#include "codegen/schedule/domain.h"

#include "ir/support.h"

namespace mdh::codegen {
namespace {

using namespace ir;
using Slacks = std::vector<Polynomial>;

constexpr std::size_t mostSlacks = 16;

std::optional<std::int64_t> slopeOf(const Polynomial& slack, const Var& index) {
  const std::optional<Polynomial> slope = slack.coefficientOf(index);
  return slope ? slope->asConstant() : std::nullopt;
}

VarSet indicesOf(const Hom& hom, bool onlyReduced) {
  VarSet indices;
  for (const Dimension& dimension : hom.dimensions)
    if (dimension.reduced || !onlyReduced)
      indices.insert(dimension.index);
  return indices;
}

/// Fourier-Motzkin elimination, which is exact on the integers while the slopes are 1 and -1.
std::optional<Slacks> eliminate(const Slacks& slacks, const Dimension& dimension) {
  Slacks rest, lower{Polynomial(dimension.index)}, upper{Polynomial(dimension.extent - number(1) - dimension.index)};
  for (const Polynomial& slack : slacks) {
    const std::int64_t slope = slopeOf(slack, dimension.index).value_or(2);
    if (slope < -1 || slope > 1)
      return std::nullopt;
    (slope == 0 ? rest : slope == 1 ? lower : upper).push_back(slack);
  }
  for (const Polynomial& below : lower)
    for (const Polynomial& above : upper)
      if (&below != lower.data() || &above != upper.data()) // No kernel runs on an empty box.
        rest.push_back(below + above);
  return rest.size() <= mostSlacks ? std::optional(rest) : std::nullopt;
}

bool isNeverNegative(const Polynomial& slack, const VarSet& indices) {
  return std::ranges::all_of(slack.terms(), [&](const Polynomial::Term& term) {
    return term.coefficient > 0 && std::ranges::all_of(term.atoms, [&](const Expr& atom) {
             return atom.as<Var>() && indices.contains(*atom.as<Var>());
           });
  });
}

/// Whether some point inside the constraints has these values of the operand's dimensions. None if the operand is not
/// worth reading ahead, or that cannot be told.
Expr isNeeded(const Operand& operand, const Hom& hom, const VarSet& naturals) {
  std::optional<Slacks> slacks = Slacks();
  for (const Expr& constraint : hom.constraints)
    slacks->push_back(slackOf(constraint));
  bool isReused = false;
  for (const Dimension& dimension : hom.dimensions)
    if (slacks && !uses(operand.value, dimension.index)) {
      slacks = eliminate(*slacks, dimension);
      isReused = true;
    }
  if (!slacks || !isReused)
    return {};
  Expr needed = boolConstant(true);
  for (const Polynomial& slack : *slacks)
    if (!isNeverNegative(slack, naturals))
      needed = both(needed, lessEqual(number(0), slack.toExpr()));
  return needed;
}

bool isHarmless(const Block& block) {
  return !anyStmt(block, [](const Stmt& stmt) {
    return stmt.as<Store>() || stmt.as<Loop>() || stmt.as<For>() ||
           !std::ranges::all_of(expressionsOf(stmt), isSpeculatable);
  });
}

/// `index >= start`, and the band has `width` positions from there.
void shift(Hom& hom, Dimension& dimension, const Expr& start, const Expr& width) {
  hom.constraints.push_back(lessEqual(number(0), dimension.extent - number(1) - dimension.index));
  dimension.extent = clamp(width, number(0), dimension.extent);
  moveIndex(hom, dimension.index, maxOf(start, number(0)));
}

void straighten(Hom& hom, Dimension& dimension) {
  for (auto lower = hom.constraints.begin(); lower != hom.constraints.end(); ++lower) {
    const Polynomial below = slackOf(*lower);
    if (slopeOf(below, dimension.index) != 1 || (!dimension.reduced && usesAny(*lower, reducedIndicesOf(hom))))
      continue;
    for (const Expr& upper : hom.constraints) {
      const Expr width = (below + slackOf(upper) + Polynomial(1)).toExpr();
      if (usesAny(width, indicesOf(hom, false)))
        continue;
      hom.constraints.erase(lower);
      shift(hom, dimension, (Polynomial(dimension.index) - below).toExpr(), width);
      return;
    }
  }
}

} // namespace

VarSet reducedIndicesOf(const Hom& hom) { return indicesOf(hom, true); }

Expr isFinished(const Hom& hom) {
  Expr inside = boolConstant(true);
  for (const Expr& constraint : hom.constraints)
    if (!usesAny(constraint, reducedIndicesOf(hom)))
      inside = both(inside, constraint);
  return inside;
}

Polynomial slackOf(const Expr& constraint) {
  if (const std::optional<std::int64_t> holds = asInteger(constraint))
    return Polynomial(*holds - 1);
  MDH_CHECK(constraint.is(Op::Le), "not a constraint: ", constraint);
  return Polynomial(constraint.operand(1) - constraint.operand(0));
}

void moveIndex(Hom& hom, const Var& index, const Expr& distance) {
  const Substitution moved{{index, distance + index}};
  for (Expr& constraint : hom.constraints)
    constraint = substitute(constraint, moved);
  for (Block* block : {&hom.init, &hom.body, &hom.finish})
    *block = substitute(*block, moved);
  const auto move = [&](Element& target) {
    for (Expr& subscript : target.subscripts)
      subscript = substitute(subscript, moved);
  };
  for (Accumulator& result : hom.results) {
    if (result.target)
      move(*result.target);
    std::ranges::for_each(result.followerTargets, move);
  }
}

Hom straightenBands(const Hom& hom) {
  Hom straight = hom;
  for (std::size_t at = straight.dimensions.size(); at-- > 0;)
    straighten(straight, straight.dimensions[at]);
  return straight;
}

Function confine(const Function& function, const Hom& hom, VarSet naturals) {
  if (hom.constraints.empty())
    return function;
  naturals.merge(indicesOf(hom, false));
  Function ahead, inside{{}, function.block};
  for (const Operand& operand : function.operands) {
    if (const Expr needed = isNeeded(operand, hom, naturals))
      ahead.operands.push_back({operand.var, select(needed, operand.value, zeroOf(operand.value.type().scalar))});
    else
      inside.operands.push_back(operand);
  }
  const Block block = inside.inlined();
  const bool takesAnyTerm =
      std::ranges::none_of(hom.results, [](const Accumulator& each) { return each.user || each.bins; });
  Expr matters = boolConstant(true);
  for (const Expr& constraint : hom.constraints)
    if (usesAny(constraint, reducedIndicesOf(hom)) || !takesAnyTerm || !isHarmless(block))
      matters = both(matters, constraint);
  ahead.block = branch(matters, block);
  return ahead;
}

} // namespace mdh::codegen
