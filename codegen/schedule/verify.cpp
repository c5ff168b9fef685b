// The rules that a schedule must obey: on its structure, and on the values of its macros.
#include "codegen/schedule/matrix_product.h"
#include "codegen/schedule/scatters.h"
#include "codegen/schedule/schedule.h"
#include "ir/support.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

void verifyAxes(const Schedule& schedule, const Form& form) {
  std::vector<int> seen(form.dimensions.size());
  for (std::size_t axis = 0; axis < schedule.axes.size(); ++axis) {
    const ScheduledLoop* steps = schedule.find(axis, Layer::Steps);
    const ScheduledLoop* tiles = schedule.find(axis, Layer::Tiles);
    MDH_CHECK(steps && (!tiles || tiles < steps), "axis ", schedule.axes[axis].name, " has no steps inside its tiles");
    for (std::size_t dimension : schedule.axes[axis].dimensions) {
      MDH_CHECK(form.dimensions[dimension].reduced == schedule.axes[axis].reduced, "an axis mixes operators");
      ++seen[dimension];
    }
  }
  MDH_CHECK(std::ranges::all_of(seen, [](int count) { return count == 1; }), "the axes do not cover each dimension");
}

void verifyLoops(const Schedule& schedule, const Form& form, const Machine& machine) {
  auto rank = [&](const ScheduledLoop& loop) {
    return loop.layer == Layer::Steps && !schedule.axes[loop.axis].reduced ? Layer::Tiles : loop.layer;
  };
  MDH_CHECK(std::ranges::is_sorted(schedule.loops, {}, rank), "the loops of ", schedule.name, " are out of order");
  for (const ScheduledLoop& loop : schedule.loops) {
    MDH_CHECK(schedule.find(loop.axis, loop.layer) == &loop, "an axis is cut twice on one layer");
    MDH_CHECK(machine.hasItems || (loop.layer != Layer::Warps && loop.layer != Layer::Items), "no items here");
    MDH_CHECK(loop.layer != Layer::Lanes || (machine.hasLanes && schedule.laneAxis() == loop.axis), "too many lanes");
    MDH_CHECK(!loop.isSpread ||
                  (!machine.hasItems && schedule.axes[loop.axis].reduced && !schedule.find(loop.axis, Layer::Tiles)),
              "these registers cannot be spread");
    MDH_CHECK(!loop.shrinks || (!schedule.axes[loop.axis].reduced && canShrink(form, machine)), "no shrinking here");
    MDH_CHECK(loop.layer <= Layer::Tiles || schedule.isFixedAtCompileTime(loop.size), "a step's size is no macro");
  }
  MDH_CHECK(machine.hasShuffles || !schedule.shuffles, "no shuffles here");
}

void verifyOrder(const Schedule& schedule, const Form& form) {
  std::vector<std::size_t> axes, dimensions;
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.layer == Layer::Steps && schedule.axes[loop.axis].reduced) {
      axes.push_back(loop.axis);
      dimensions = joined(dimensions, schedule.axes[loop.axis].dimensions);
    }
  MDH_CHECK(dimensions == form.dimensionsWhere(true), "the reduced dimensions of ", schedule.name, " are out of order");
  for (std::size_t axis : axes) {
    MDH_CHECK(!schedule.find(axis, Layer::Registers), "an ordered axis has registers");
    MDH_CHECK(axis == axes.front() || !schedule.find(axis, Layer::Tiles), "an inner ordered axis has tiles");
    MDH_CHECK(axis == axes.back() || isNumber(schedule.stepOf(axis), 1), "an outer ordered axis has items or lanes");
  }
}

void verifyBinning(const Schedule& schedule, const Form& form, const Machine& machine) {
  using enum Binning::Method;
  const auto& [home, method, ranges, capacity] = schedule.binning;
  MDH_CHECK(method == Atomic ? machine.hasItems && takesAtomics(form) && home != Binning::Home::Scratch
                             : home != Binning::Home::Local,
            "atomics do not fit");
  MDH_CHECK(method != Listed || (machine.hasItems && hasFlatUpdates(form)), "these updates cannot be listed");
  MDH_CHECK(method != Queued || (!machine.hasItems && !schedule.laneAxis()), "a queue belongs to one thread");
  MDH_CHECK(!form.scansBins() || (method == Plain && isNumber(ranges, 1)), "running values need plain bins");
  for (const ScheduledLoop& loop : schedule.loops) {
    const Axis& axis = schedule.axes[loop.axis];
    if (loop.layer == Layer::Groups && method != Atomic)
      MDH_CHECK(axis.reduced == (home == Binning::Home::Scratch), "groups would share bins, or clear each other's");
    MDH_CHECK(loop.layer != Layer::Registers || method != Listed, "listed updates have no registers");
    const bool isSideBySide = loop.layer == Layer::Warps || loop.layer == Layer::Items || loop.layer == Layer::Lanes;
    if (isSideBySide && axis.reduced && method == Plain)
      MDH_CHECK(axis.dimensions.size() == 1 && conflictFreeDimensionOf(form) == axis.dimensions[0],
                "bins would collide");
  }
}

void verifyStaging(const Staging& staging, const Schedule& schedule, const Form& form, const Machine& machine) {
  const std::vector<ScheduledLoop> loops = schedule.sequentialLoops();
  const auto outside = std::span(loops).first(staging.depth);
  const std::vector<std::size_t> used = axesUsedBy(form.body.operands.at(staging.operand).value, schedule, form);
  MDH_CHECK(std::ranges::count(used, staging.fastAxis) == 1, "a copy's fast axis is not one of its own");
  for (std::size_t axis : used) {
    MDH_CHECK(std::ranges::count(outside, axis, &ScheduledLoop::axis) > 0, "a copy is unbounded");
    MDH_CHECK(!machine.hasItems || schedule.isFixedAtCompileTime(schedule.tileOf(axis)), "a shared tile is no macro");
  }
  for (const ScheduledLoop& loop : outside)
    MDH_CHECK(loop.layer == Layer::Tiles || !schedule.axes[loop.axis].reduced, "a copy stands inside reduced steps");
}

void verifyRowWalk(const Schedule& schedule, const Form& form) {
  MDH_CHECK(schedule.stagings.empty() && form.scatters.empty() && !form.isOrdered() && form.constraints.empty() &&
                schedule.axes.size() == form.dimensions.size(),
            "these rows cannot be walked");
  std::optional<std::size_t> last;
  for (const ScheduledLoop& loop : schedule.loops) {
    const bool isReduced = schedule.axes[loop.axis].reduced;
    MDH_CHECK(isNumber(loop.walks, 1) && (!isReduced || loop.layer == Layer::Steps), "a row or its window is cut");
    last = loop.isSequential() && !isReduced ? loop.axis : last;
  }
  MDH_CHECK(last && last == schedule.laneAxis(), "the lanes do not lie along the rows");
}

void verifyMatrices(const Schedule& schedule, const Form& form, const Machine& machine) {
  const Result<MatrixProduct> product = matrixProductOf(form);
  MDH_CHECK(machine.hasMatrices && product && schedule.stages && schedule.stagings.empty(), "no matrices here");
  const std::size_t terms = schedule.axes.size() - 1;
  MDH_CHECK(schedule.axes[terms].dimensions == product->terms && schedule.find(terms, Layer::Tiles) &&
                isNumber(schedule.stepOf(terms), product->stepTerms()),
            "the terms are not those of the instructions");
  for (std::size_t side = 0; side < 2; ++side)
    MDH_CHECK(
        schedule.axes[terms - 2 + side].dimensions == product->factors[side].own &&
            isNumber(schedule.sizeOf(terms - 2 + side, Layer::Items), side == 0 ? matrixRowItems : matrixColumnItems),
        "the items do not lie as in the instructions");
}

} // namespace

void verify(const Schedule& schedule, const Form& form, const Machine& machine) {
  verifyAxes(schedule, form);
  verifyLoops(schedule, form, machine);
  if (form.isOrdered())
    verifyOrder(schedule, form);
  if (!form.scatters.empty())
    verifyBinning(schedule, form, machine);
  MDH_CHECK(!schedule.foldsRows || (canFoldRows(form) && schedule.stagings.empty()), "these rows cannot be folded");
  if (schedule.multipliesMatrices())
    verifyMatrices(schedule, form, machine);
  if (schedule.walksRows)
    verifyRowWalk(schedule, form);
  MDH_CHECK(!schedule.loopLanes || (machine.hasLanes && !schedule.laneAxis()), "too many lanes");
  for (const Staging& staging : schedule.stagings)
    verifyStaging(staging, schedule, form, machine);
  for (const Constraint& constraint : constraintsOf(schedule, form))
    for (std::int64_t width : vectorWidths)
      MDH_CHECK(defaultValue(constraint.holds, schedule, width), "in ", schedule.name, ": ", constraint.message);
}

std::vector<Constraint> constraintsOf(const Schedule& schedule, const Form& form) {
  std::vector<Constraint> constraints;
  auto require = [&](const Expr& holds, std::string message) {
    if (!isNumber(holds, 1))
      constraints.push_back({holds, std::move(message)});
  };
  auto isPowerOfTwo = [](const Expr& value) { return equal(binary(ir::Op::And, value, value - number(1)), number(0)); };
  Expr positive = ir::boolConstant(true);
  for (const ScheduledLoop& loop : schedule.loops)
    for (const Expr& size : {loop.size, loop.run})
      if (schedule.isFixedAtCompileTime(size))
        positive = both(positive, less(number(0), size));
  positive = both(positive, less(number(0), schedule.binning.capacity));
  require(positive, "sizes must be positive");
  for (const ScheduledLoop& loop : schedule.loops) {
    if (!isNumber(loop.run, 1))
      require(isMultiple(loop.size, loop.run), "a run must divide its registers");
    if (loop.shrinks)
      require(lessEqual(loop.size, number(mostShrinkingRegisters)),
              "a private tile that shrinks has at most 16 registers along an axis");
  }
  if (const Expr lanes = schedule.laneAxis() ? schedule.totalOf(Layer::Lanes) : schedule.loopLanes)
    require(both(isPowerOfTwo(lanes), both(less(number(1), lanes), lessEqual(lanes, number(mostLanes)))),
            "there must be 2, 4, 8 or 16 lanes");
  if (schedule.multipliesMatrices()) {
    const std::size_t terms = schedule.axes.size() - 1;
    require(lessEqual(number(2), schedule.stages), "there must be at least two stages");
    require(isPowerOfTwo(schedule.tileOf(terms - 2) * schedule.tileOf(terms - 1) * schedule.tileOf(terms)),
            "the sides of a swizzled tile must be powers of two");
    require(
        both(isMultiple(schedule.sizeOf(terms - 2, Layer::Registers), number(fragmentPositions / matrixRowItems)),
             isMultiple(schedule.sizeOf(terms - 1, Layer::Registers), number(fragmentPositions / matrixColumnItems))),
        "an item needs at least 2 registers along the rows, and 4 along the columns");
  }
  if (schedule.shuffles)
    require(equal(schedule.totalOf(Layer::Items), number(warpSize)), "the items must make one warp of 32");
  for (const Staging& staging : schedule.stagings) {
    require(lessEqual(number(0), staging.padding), "padding must not be negative");
    const std::size_t source = sourceAxisOf(form.body.operands[staging.operand], schedule, form);
    if (!isNumber(staging.copyRun, 1))
      require(both(both(less(number(0), staging.copyRun), isPowerOfTwo(staging.copyRun)),
                   isMultiple(schedule.axes[source].reduced ? schedule.tileOf(source) : schedule.stepOf(source),
                              staging.copyRun)),
              "a copy's run must be a power of two that divides its row");
  }
  return constraints;
}

} // namespace mdh::codegen
