#include "codegen/schedule/product_sharing.h"

#include "codegen/schedule/profile.h"

namespace mdh::codegen {
namespace {

constexpr std::int64_t operationsPerThread = 5000; ///< About a microsecond, which a fork and join takes too.
constexpr std::int64_t mostParts = 128, enoughTiles = 16;
constexpr std::int64_t fetchInRows = 12; ///< A thread fetches its columns in the time that so many rows take.

/// Whether the slowest thread has less to do if they share out the columns than if they share out the rows.
Expr prefersColumns(const ScheduleBuilder& builder, const ProductAxes& axes, const Expr& threads) {
  const auto largestShare = [&](std::size_t axis) {
    const Expr extent = builder.extent(axis);
    return minOf(extent, roundUp(divideUp(extent, threads), builder.schedule.grainOf(axis)));
  };
  Expr others = number(1);
  for (std::size_t axis : without(axes.rows, axes.rows.back()))
    others = others * builder.extent(axis);
  const Expr rows = others * builder.extent(axes.rows.back());
  const Expr share = select(equal(others, number(1)), largestShare(axes.rows.back()), divideUp(rows, threads));
  return less(largestShare(axes.columns.back()) * (rows + number(fetchInRows)),
              builder.extent(axes.columns.back()) * (share + number(fetchInRows)));
}

} // namespace

Expr crewFor(ScheduleBuilder& builder, const Expr& operations) {
  return builder.parameter(Binding::Argument, "THREADS", "",
                           clamp(operations / number(operationsPerThread), number(1), deviceFacts().workers),
                           "threads worth waking");
}

Expr splitTerms(ScheduleBuilder& builder, const Expr& terms) {
  std::optional<std::size_t> first;
  Expr tiles = number(1);
  for (std::size_t axis = 0; axis < builder.schedule.axes.size(); ++axis)
    if (!builder.schedule.axes[axis].reduced)
      tiles = tiles * builder.stepCount(axis);
    else if (!first)
      first = axis;
  tiles = builder.parameter(Binding::Argument, "TILES", "", tiles, "register tiles");
  const Expr parts = minOf(terms / number(termsPerPart), number(mostParts) / tiles);
  return builder.groups(first.value_or(0), select(less(tiles, number(enoughTiles)), parts, number(1)));
}

Expr shareEvenly(ScheduleBuilder& builder, const std::vector<std::size_t>& axes, Expr wanted) {
  for (std::size_t axis : axes) {
    const Expr steps = builder.stepCount(axis);
    const Expr isEven = either(lessEqual(wanted * number(16), steps), isMultiple(steps, wanted));
    const Expr made = builder.groups(axis, select(isEven, wanted, select(isMultiple(wanted, steps), steps, number(1))));
    wanted = builder.parameter(Binding::Argument, "LEFT", builder.schedule.axes[axis].name, wanted / made,
                               "groups still to be made");
  }
  return wanted;
}

Expr shareOut(ScheduleBuilder& builder, const ProductAxes& axes, const Expr& threads, const Expr& blocks,
              bool isTriangular) {
  const std::size_t lanes = axes.columns.back();
  const Expr needed = shareEvenly(builder, joined(axes.batch, without(axes.columns, lanes)), threads);
  const Expr isAlone = equal(needed, number(1));
  const Expr shared = select(prefersColumns(builder, axes, needed), roundUp(blocks, needed), blocks);
  Expr across = builder.groups(lanes, select(isAlone, blocks, shared));
  const Expr isEven = either(isMultiple(across, needed), isMultiple(needed, across));
  // The rows of a triangle differ in length, so there are more groups than threads.
  const Expr down =
      isTriangular ? divideUp(needed * number(4), across) : select(isEven, divideUp(needed, across), needed);
  const Expr wanted =
      builder.parameter(Binding::Argument, "DOWN", "", select(isAlone, number(1), down), "groups of rows");
  builder.groups(axes.rows.back(), shareEvenly(builder, without(axes.rows, axes.rows.back()), wanted));
  return across;
}

} // namespace mdh::codegen
