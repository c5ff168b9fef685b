#include "frontend/analysis/corners.h"

#include "frontend/analysis/queries.h"

#include <limits>
#include <ranges>

namespace mdh::analysis {
namespace {

constexpr std::size_t maxCorners = 64;
constexpr int maxSteps = 600;

struct Piece : Polytope {
  std::vector<Polynomial> values;
  std::vector<Expr> when = {};

  bool varies(const Expr& expr) const {
    return anyVariable(expr, [&](const Var& variable) { return contains(variables, variable); });
  }

  Piece under(std::initializer_list<Expr> more) const {
    Piece piece = *this;
    piece.conditions.insert(piece.conditions.end(), more);
    return piece;
  }

  Piece mapped(const std::function<Expr(const Expr&)>& change) const {
    Piece piece = *this;
    for (std::vector<Polynomial>* list : {&piece.constraints, &piece.values})
      for (Polynomial& polynomial : *list)
        polynomial = Polynomial(change(polynomial.toExpr()));
    return piece;
  }

  /// The outermost minimum, maximum or selection that varies.
  Expr firstChoice() const {
    Expr choice;
    for (const std::vector<Polynomial>* list : {&constraints, &values})
      for (const Polynomial& polynomial : *list)
        forEachNode(polynomial.toExpr(), [&](const Expr& node) {
          if (!choice && (node.is(Op::Min) || node.is(Op::Max) || node.is(Op::Select)) && varies(node))
            choice = node;
        });
    return choice;
  }
};

struct Limits {
  std::vector<Polynomial> lower, upper, otherConstraints;
};

/// Each function gives false where it finds no closed form.
class CornerSearch {
public:
  CornerSearch(Setup& setup, IndexForms& forms) : setup_(setup), forms_(forms) {}

  std::vector<Piece> corners;

  bool visit(Piece piece) {
    if (++steps_ > maxSteps)
      return false;
    if (!settleParameters(piece))
      return true;
    if (!piece.conditions.empty()) {
      const Expr condition = piece.conditions.back();
      piece.conditions.pop_back();
      return cut(std::move(piece), condition);
    }
    if (const Expr choice = piece.firstChoice())
      return choose(piece, choice);
    if (!piece.variables.empty())
      return eliminateOne(piece);
    const auto isSame = [&](const Piece& known) { return known.values == piece.values && known.when == piece.when; };
    if (std::ranges::none_of(corners, isSame))
      corners.push_back(std::move(piece));
    return corners.size() <= maxCorners;
  }

private:
  /// Sets aside what depends only on parameters. False if the piece is surely empty.
  static bool settleParameters(Piece& piece) {
    const auto settles = [&](const Expr& condition) {
      const bool isSettled = !piece.varies(condition);
      if (isSettled && !isTrue(condition))
        addOnce(piece.when, condition);
      return isSettled;
    };
    std::erase_if(piece.conditions, settles);
    std::erase_if(piece.constraints,
                  [&](const Polynomial& one) { return settles(lessEqual(indexConstant(0), one.toExpr())); });
    return std::ranges::none_of(piece.when, isFalse);
  }

  bool cut(Piece piece, const Expr& condition) {
    Expr test = condition;
    bool holds = true;
    for (; test.is(Op::Not); test = Expr(test.operand(0)))
      holds = !holds;
    const auto side = [&](std::size_t position, bool wanted) {
      return wanted ? test.operand(position) : negation(test.operand(position));
    };
    if (test.is(holds ? Op::And : Op::Or))
      return visit(piece.under({side(0, holds), side(1, holds)}));
    if (test.is(holds ? Op::Or : Op::And))
      return visit(piece.under({side(0, holds)})) && visit(piece.under({side(1, holds)}));
    if ((test.is(Op::Eq) || test.is(Op::Ne)) && test.operand(0).type() == Scalar::Bool) {
      const bool areEqual = test.is(Op::Eq) == holds;
      return visit(piece.under({side(0, true), side(1, areEqual)})) &&
             visit(piece.under({side(0, false), side(1, !areEqual)}));
    }
    if (const auto constraints = forms_.constraintsOf(holds ? test : negation(test))) {
      piece.constraints.insert(piece.constraints.end(), constraints->begin(), constraints->end());
      return visit(std::move(piece));
    }
    // `!=` holds where one of the constraints of `==` fails.
    const auto opposite = forms_.constraintsOf(holds ? negation(test) : test);
    return opposite && std::ranges::all_of(*opposite, [&](const Polynomial& constraint) {
             return visit(piece.under({less(constraint.toExpr(), indexConstant(0))}));
           });
  }

  bool choose(const Piece& piece, const Expr& choice) {
    const std::size_t first = choice.is(Op::Select) ? 1 : 0;
    const Expr& one = choice.operand(first);
    const Expr& other = choice.operand(first + 1);
    const Expr takesOne = first == 1 ? choice.operand(0) : choice.is(Op::Min) ? less(one, other) : less(other, one);
    const auto taking = [&](const Expr& side) {
      return piece.mapped([&](const Expr& whole) {
        return forms_.normalize(rewrite(whole, [&](const Expr& node) { return node == choice ? side : Expr(); }));
      });
    };
    return visit(taking(one).under({takesOne})) && visit(taking(other).under({negation(takesOne)}));
  }

  /// The bounds of the variable, if each is an integer for all values of the others. Fixed ones are merged.
  std::optional<Limits> limitsOf(const Piece& piece, const Var& variable) {
    Limits limits;
    Expr lowest;
    Expr highest;
    for (const Polynomial& constraint : piece.constraints) {
      const std::optional<Polynomial> coefficient = constraint.coefficientOf(variable);
      const std::optional<std::int64_t> slope = coefficient ? coefficient->asConstant() : std::nullopt;
      const Expr rest = constraint.withoutTermsUsing({variable}).toExpr();
      if (!slope || *slope == std::numeric_limits<std::int64_t>::min() || (std::abs(*slope) > 1 && piece.varies(rest)))
        return std::nullopt;
      if (*slope == 0) {
        limits.otherConstraints.push_back(constraint);
        continue;
      }
      const Expr room = floorOfQuotient(rest, std::abs(*slope));
      const Polynomial bound(*slope > 0 ? unary(Op::Neg, room) : room);
      if (piece.varies(rest))
        addOnce(*slope > 0 ? limits.lower : limits.upper, bound);
      else if (*slope > 0)
        lowest = tighter(Op::Max, lowest, bound.toExpr());
      else
        highest = tighter(Op::Min, highest, bound.toExpr());
    }
    if (lowest)
      limits.lower.emplace_back(lowest);
    if (highest)
      limits.upper.emplace_back(highest);
    return limits;
  }

  Expr tighter(Op op, const Expr& sofar, const Expr& bound) {
    if (!sofar)
      return bound;
    if (const std::optional<std::int64_t> excess = Polynomial(bound - sofar).asConstant())
      return (*excess > 0) == (op == Op::Max) ? bound : sofar;
    return setup_.name(binary(op, sofar, bound), "limit");
  }

  bool eliminateOne(const Piece& piece) {
    for (const Var& variable : std::views::reverse(piece.variables)) {
      const auto isLinear = [&](const Polynomial& value) { return value.coefficientOf(variable).has_value(); };
      if (const auto limits = std::ranges::all_of(piece.values, isLinear) ? limitsOf(piece, variable) : std::nullopt)
        return eliminate(piece, variable, *limits);
    }
    return false;
  }

  bool eliminate(Piece piece, const Var& variable, const Limits& limits) {
    std::erase(piece.variables, variable);
    piece.constraints = limits.otherConstraints;
    const auto visitAt = [&](const Polynomial& bound) {
      Piece face = piece.mapped([&](const Expr& whole) { return substitute(whole, {{variable, bound.toExpr()}}); });
      for (const Polynomial& lower : limits.lower)
        face.constraints.push_back(bound - lower);
      for (const Polynomial& upper : limits.upper)
        face.constraints.push_back(upper - bound);
      return visit(std::move(face));
    };
    const bool matters =
        std::ranges::any_of(piece.values, [&](const Polynomial& value) { return uses(value.toExpr(), variable); });
    return std::ranges::all_of(limits.lower, visitAt) && (!matters || std::ranges::all_of(limits.upper, visitAt));
  }

  Setup& setup_;
  IndexForms& forms_;
  int steps_ = 0;
};

} // namespace

std::optional<std::vector<Extremes>> extremesIn(const Polytope& domain, const std::vector<Polynomial>& values,
                                                Setup& setup, IndexForms& forms) {
  CornerSearch search(setup, forms);
  if (!search.visit({domain, values}))
    return std::nullopt;
  const Extremes none{indexConstant(std::numeric_limits<std::int64_t>::max()),
                      indexConstant(std::numeric_limits<std::int64_t>::min())};
  std::vector<Extremes> all(values.size(), none);
  const auto widen = [&](Op op, Expr& sofar, const Expr& neutral, const Expr& isReached, const Expr& value) {
    const Expr term = select(isReached, value, neutral);
    sofar = setup.name(sofar == neutral ? term : binary(op, sofar, term), op == Op::Min ? "lowest" : "highest");
  };
  for (const Piece& corner : search.corners) {
    Expr isReached = boolConstant(true);
    for (const Expr& condition : corner.when)
      isReached = both(isReached, condition);
    isReached = setup.name(isReached, "has_corner");
    for (std::size_t position = 0; position < values.size(); ++position) {
      const Expr value = setup.name(corner.values[position].toExpr(), "corner");
      widen(Op::Min, all[position].lowest, none.lowest, isReached, value);
      widen(Op::Max, all[position].highest, none.highest, isReached, value);
    }
  }
  return all;
}

} // namespace mdh::analysis
