// Combining the lanes of one short row costs more than its terms do. With as many rows as lanes, each round merges two
// vectors into one, and the last vector holds the total of each row: one shuffle a row, and `finish` runs in lanes.
#include "codegen/lower/row_folds.h"

#include "codegen/lower/accumulators.h"
#include "codegen/lower/lane_rounds.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

/// Leaves in lane l of the first vector what all lanes of vector l combine to.
Block foldIntoFirst(const Buffer& vectors, Combine op, const Expr& width) {
  return forEachLaneBit(width, [&](const Expr& bit, const Expr& hasBit) {
    const Var row = indexVar("row");
    const Expr upper = load(vectors, {row}), lower = load(vectors, {(row + bit) % width});
    Block merge;
    const Expr kept = named(merge, "kept", select(hasBit, lower, upper));
    const Expr moved = named(merge, "moved", select(hasBit, upper, lower));
    const Expr swapped = named(merge, "swapped", swapLanes(moved, bit));
    merge.emplace_back(Store{vectors, {row}, combine(op, kept, swapped)});
    return For{row, number(0), width, number(2) * bit, std::move(merge), true};
  });
}

} // namespace

Block foldRows(Tiling& tiling, Ranges ranges) {
  const Form& form = tiling.form;
  const Schedule& schedule = tiling.schedule;
  const std::size_t axis = std::ranges::find(schedule.loops, Layer::Registers, &ScheduledLoop::layer)->axis;
  const Dimension& rows = form.dimensions[schedule.axes[axis].dimensions.front()];
  const Expr width = schedule.totalOf(Layer::Lanes), first = ranges[axis].begin;
  Block block;
  // The last tile moves back over rows that are done, and drops their totals.
  const Expr start = ranges[axis].begin = named(block, rows.index->name + "_first", minOf(first, rows.extent - width));
  const Axes concatenated = tiling.axesWhere(false);
  const Accumulators totals = Accumulators::allocate(tiling, tiling.allAxes(), "_acc", block);
  append(block, resetAccumulators(tiling, totals));

  const Dimension& terms = form.dimensions[form.dimensionsWhere(true).front()];
  const auto addTerms = [&](const Lanes& lanes) {
    return tiling.forEachPoint(concatenated, ranges, [&](const Point& point) {
      return vectorize(totals.updatedBy(tiling, form.body.inlined(), point), lanes);
    });
  };
  Lanes lanes{.width = width, .consecutive = {terms.index}, .wide = tiling.wide, .aliases = form.aliases};
  const Expr rest = named(block, terms.index->name + "_rest", terms.extent - terms.extent % width);
  block.emplace_back(For{terms.index, number(0), rest, width, addTerms(lanes)});
  Lanes some = lanes;
  some.count = named(block, "lanes", terms.extent - rest);
  some.protectedArrays = tiling.accumulating;
  some.masksRest = true;
  append(block, branch(isSet(some.count), joined({Let{terms.index, rest}}, addTerms(some))));

  for (std::size_t at = 0; at < form.reductions.size(); ++at)
    append(block, foldIntoFirst(tiling.wide.at(totals.arrays[at].front()), form.reductions[at].op, width));
  for (std::size_t each : concatenated)
    tiling.bindDimensions(each, ranges[each].begin, block);
  const Block finish = totals.finished(tiling, {std::vector(ranges.size(), number(0)), {}});
  lanes.consecutive = {rows.index};
  const Expr isNew =
      lessEqual(cast(Scalar::I32, first - start), cast(Scalar::I32, rows.index) - cast(Scalar::I32, start));
  return joined(block, branch(equal(start, first), vectorize(finish, lanes), vectorize(branch(isNew, finish), lanes)));
}

} // namespace mdh::codegen
