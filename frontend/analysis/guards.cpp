// Conditions that must hold in every iteration, turned into conditions that `setup` tests once.
#include "frontend/analysis/extents.h"

#include <limits>

namespace mdh::analysis {
namespace {

struct Range {
  Expr when, lowest, highest;
};

/// Widens `range` to hold `other`, if the ends differ by constants.
bool absorb(Range& range, const Range& other) {
  const std::optional<std::int64_t> below = Polynomial(range.lowest - other.lowest).asConstant();
  const std::optional<std::int64_t> above = Polynomial(other.highest - range.highest).asConstant();
  if (range.when != other.when || !below || !above)
    return false;
  range.lowest = *below > 0 ? other.lowest : range.lowest;
  range.highest = *above > 0 ? other.highest : range.highest;
  return true;
}

Expr magnitudeOf(const Term& stride) {
  const Expr value = expressionOf(stride);
  return maxOf(value, unary(Op::Neg, value));
}

/// Whether the stride `outer` is known to step over whole rows of the stride `inner`.
bool encloses(const Root& root, const Term& outer, const Term& inner) {
  if (quotientOf(outer, inner))
    return true;
  if (outer.atoms.size() != 1 || inner.atoms.size() != 1 || inner.coefficient != 1)
    return false;
  const auto row = std::ranges::find(root.rowSizes, inner.atoms[0]);
  return row != root.rowSizes.end() && std::ranges::find(root.rowSizes, outer.atoms[0]) < row;
}

/// A uniform condition under which the affine comparisons of `condition` hold wherever the program reaches the point.
Expr holdsThroughout(const Expr& condition, const Point& point, Extents& extents, IndexForms& forms) {
  Expr holds = boolConstant(true);
  for (const Expr& conjunct : conjunctsOf(condition)) {
    const std::optional<std::vector<Polynomial>> constraints = forms.constraintsOf(conjunct);
    if (!constraints)
      return boolConstant(false);
    for (const Polynomial& constraint : *constraints) {
      const std::optional<Extent> extent = forms.isAffine(constraint) ? extents.hull(point, constraint) : std::nullopt;
      if (!extent)
        return boolConstant(false);
      const Expr lowest = extent->lowest();
      const Expr isInOrder = both(lessEqual(indexConstant(0), lowest), lessEqual(lowest, extent->highest()));
      holds = both(holds, either(negation(extent->when), isInOrder));
    }
  }
  return holds;
}

} // namespace

/// The highest subscript of the axis minus the lowest; zero if there is none.
Expr Extents::spanOf(const std::vector<Use>& uses, std::size_t axis, const std::string& name) {
  std::vector<Range> ranges;
  for (const Use& use : uses) {
    const std::optional<Extent> extent = hull(use.point, (*use.subscripts)[axis]);
    if (!extent)
      return {};
    const std::int64_t width = axis + 1 == use.subscripts->size() ? use.width : 1;
    const Range range{extent->when, extent->lowest(), extent->highest() + indexConstant(width - 1)};
    if (std::ranges::none_of(ranges, [&](Range& known) { return absorb(known, range); }))
      ranges.push_back(range);
  }
  const Expr zero = indexConstant(0);
  if (ranges.size() == 1) {
    const Expr span = Polynomial(ranges[0].highest - ranges[0].lowest).toExpr();
    return asInteger(span) == 0 ? zero : setup_.name(select(ranges[0].when, span, zero), name);
  }
  const std::int64_t far = std::numeric_limits<std::int64_t>::max() / 2;
  Expr lowest = indexConstant(far);
  Expr highest = indexConstant(-far);
  for (const Range& range : ranges) {
    lowest = setup_.name(minOf(lowest, select(range.when, range.lowest, indexConstant(far))), "lowest");
    highest = setup_.name(maxOf(highest, select(range.when, range.highest, indexConstant(-far))), "highest");
  }
  return setup_.name(maxOf(highest - lowest, zero), name);
}

// Each stride must exceed what all smaller strides span together, unless its own subscript never changes.
Expr Extents::distinctness(const Root& root, const std::vector<Term>& strides, const std::vector<Use>& uses) {
  std::vector<Expr> spans;
  std::vector<Expr> sizes;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    spans.push_back(spanOf(uses, axis, root.name + "_span"));
    if (!spans.back())
      return {};
    sizes.push_back(setup_.name(magnitudeOf(strides[axis]), root.name + "_pitch"));
  }
  const Expr zero = indexConstant(0);
  Expr condition = boolConstant(true);
  for (std::size_t axis = 0; axis + 1 < strides.size(); ++axis) {
    Expr within = zero;
    for (std::size_t other = 0; other < strides.size(); ++other) {
      if (other == axis || encloses(root, strides[other], strides[axis]))
        continue;
      const Expr reach = spans[other] * sizes[other];
      const bool isInner = encloses(root, strides[axis], strides[other]);
      within = within + (isInner ? reach : select(lessEqual(sizes[other], sizes[axis]), reach, zero));
    }
    condition = both(condition, either(equal(spans[axis], zero), less(within, sizes[axis])));
  }
  return condition;
}

void hoistGuards(Program& program, Setup& setup, IndexForms& forms, BufferSet& inspected) {
  const Updates none;
  const Accesses accesses(program, none);
  if (accesses.guards.empty())
    return;
  Extents extents(program, accesses, setup, forms, 1);
  for (const Point& point : accesses.guards) {
    const Require& guard = *point.stmt->as<Require>();
    for (const Expr& conjunct : conjunctsOf(guard.condition)) {
      // The first alternative of a guard is the usual case, and may spare the inspector.
      extents.inspectOnlyIf(boolConstant(true));
      if (conjunct.is(Op::Or))
        extents.inspectOnlyIf(negation(holdsThroughout(conjunct.operand(0), point, extents, forms)));
      const std::vector<Polynomial> constraints = forms.constraintsOf(conjunct).value_or(
          std::vector{Polynomial(select(conjunct, indexConstant(0), indexConstant(-1)))});
      for (const Polynomial& constraint : constraints) {
        const std::optional<Extent> extent = extents.hull(point, constraint);
        if (!extent)
          refuse(Message::UncheckableGuard, program.chain[0].location, {guard.reason});
        setup.require(either(negation(extent->when), lessEqual(indexConstant(0), extent->lowest())), guard.reason);
      }
    }
  }
  inspected = extents.inspected();
  program.body = replaceStmts(program.body, [](const Stmt& stmt) {
    return stmt.as<Require>() != nullptr ? std::optional(Block()) : std::nullopt;
  });
}

} // namespace mdh::analysis
