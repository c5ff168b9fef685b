#include "codegen/lower/tiling.h"

#include "codegen/schedule/domain.h"

namespace mdh::codegen {
namespace {

using namespace ir;

/// The greatest value that an affine expression takes within the ranges; none if it is not affine.
Expr highestIn(const Tiling& tiling, const Ranges& ranges, Polynomial value) {
  Expr highest = number(0);
  for (std::size_t axis : tiling.allAxes()) {
    const Range& range = ranges[axis];
    const std::vector<std::size_t>& dimensions = tiling.schedule.axes[axis].dimensions;
    for (std::size_t at : dimensions) {
      const Dimension& dimension = tiling.form.dimensions[at];
      const std::optional<Polynomial> coefficient = value.coefficientOf(dimension.index);
      const std::optional<std::int64_t> slope = coefficient ? coefficient->asConstant() : std::nullopt;
      if (!slope)
        return {};
      const Expr end = range.isStep ? minOf(range.begin + tiling.schedule.stepOf(axis), range.end) : range.end;
      const Expr first = dimensions.size() == 1 ? range.begin : number(0);
      const Expr last = (dimensions.size() == 1 ? end : dimension.extent) - number(1);
      highest = highest + number(*slope) * (*slope > 0 ? last : first);
      value = value.withoutTermsUsing({dimension.index});
    }
  }
  return highest + value.toExpr();
}

} // namespace

Range narrowed(const Tiling& tiling, const Ranges& ranges, std::size_t axis, const Expr& stride, Block& block) {
  const Axis& along = tiling.schedule.axes[axis];
  const Range& range = ranges[axis];
  if (along.dimensions.size() > 1)
    return range;
  const Var& index = tiling.form.dimensions[along.dimensions.front()].index;
  Expr first = range.begin, end = range.end;
  for (const Expr& constraint : tiling.form.constraints) {
    const Polynomial slack = slackOf(constraint);
    const std::int64_t slope = slack.coefficientOf(index).value_or(Polynomial()).asConstant().value_or(0);
    const Expr room = highestIn(tiling, ranges, slack.withoutTermsUsing({index}));
    // A result with no terms must still be finished.
    const bool cutsTerms = std::ranges::any_of(axesUsedBy(constraint, tiling.schedule, tiling.form),
                                               [&](std::size_t used) { return tiling.schedule.axes[used].reduced; });
    if (slope == 0 || !room || cutsTerms != along.reduced)
      continue;
    if (slope > 0)
      first = maxOf(first, unary(Op::Neg, room) / number(slope));
    else
      end = minOf(end, room / number(-slope) + number(1));
  }
  if (first == range.begin && end == range.end)
    return range;
  first = named(block, along.name + "_from", range.begin + (minOf(first, range.end) - range.begin) / stride * stride);
  return {first, named(block, along.name + "_to", maxOf(end, first))};
}

} // namespace mdh::codegen
