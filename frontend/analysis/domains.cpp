#include "frontend/analysis/domains.h"

namespace mdh::analysis {
namespace {

/// The highest value of an affine expression in the box.
Expr highestIn(const std::vector<Dimension>& box, Polynomial value) {
  Expr highest = indexConstant(0);
  for (const Dimension& dimension : box) {
    const Expr slope = value.coefficientOf(dimension.index).value_or(Polynomial()).toExpr();
    highest = highest + maxOf(slope, indexConstant(0)) * (dimension.extent - indexConstant(1));
    value = value.withoutTermsUsing({dimension.index});
  }
  return Polynomial(highest + value.toExpr()).toExpr();
}

} // namespace

std::optional<Domain> Domain::with(const For& loop, Setup& setup, const IndexForms& forms) const {
  Expr first = loop.begin;
  Expr end = loop.end;
  std::vector<Expr> cuts;
  if (!setup.isUniform(first) || !setup.isUniform(end)) {
    first = end = Expr();
    for (const Polynomial& constraint : IndexForms::constraintsOf(loop.var, loop.begin, loop.end)) {
      const std::int64_t slope = constraint.coefficientOf(loop.var).value_or(Polynomial()).asConstant().value_or(0);
      if (!forms.isAffine(constraint) || slope == 0 || slope > 1)
        return std::nullopt;
      const Expr rest = constraint.withoutTermsUsing({loop.var}).toExpr();
      const Expr room = highestIn(dimensions, Polynomial(substitute(rest, loops)));
      const Expr limit =
          Polynomial(slope == 1 ? unary(Op::Neg, room) : room / indexConstant(-slope) + indexConstant(1)).toExpr();
      Expr& bound = slope == 1 ? first : end;
      bound = bound ? binary(slope == 1 ? Op::Max : Op::Min, bound, limit) : limit;
      if (!setup.isUniform(rest) || slope < -1)
        cuts.push_back(constraint.toExpr());
    }
    first = setup.name(first, loop.var->name + "_first");
  }
  Domain inner = *this;
  const Var index = makeVar(loop.var->name, Scalar::Index);
  const Expr extent = maxOf(Polynomial(end - first).toExpr(), indexConstant(0));
  inner.dimensions.push_back({index, setup.name(extent, loop.var->name + "_count")});
  inner.loops[loop.var] = index + first;
  for (const Expr& cut : cuts)
    inner.constraints.push_back(lessEqual(indexConstant(0), Polynomial(substitute(cut, inner.loops)).toExpr()));
  return inner;
}

} // namespace mdh::analysis
