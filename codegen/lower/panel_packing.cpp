// How one thread fills a panel: in vectors along the fast axis, or in square blocks that are transposed in registers.
#include "codegen/lower/panel.h"

#include "codegen/lower/lane_rounds.h"
#include "codegen/schedule/accesses.h"

#include <algorithm>

namespace mdh::codegen {

using namespace ir;

namespace {

/// Each round exchanges one bit of the row's number with the same bit of the lane's.
Block transposeInPlace(const Buffer& rows, const Expr& width) {
  return forEachLaneBit(width, [&](const Expr& bit, const Expr& hasBit) {
    const Var row = indexVar("row");
    const Expr other = binary(Op::Xor, row, bit) % width;
    Block exchange;
    const Expr upper = named(exchange, "upper", load(rows, {row})),
               lower = named(exchange, "lower", load(rows, {other}));
    exchange.emplace_back(Store{rows, {row}, select(hasBit, swapLanes(lower, bit), upper)});
    exchange.emplace_back(Store{rows, {other}, select(hasBit, lower, swapLanes(upper, bit))});
    return countTo(row, width, branch(equal(binary(Op::And, row, bit), number(0)), std::move(exchange)), true);
  });
}

/// The stride of a plain load along a reduced axis, where only a call can tell it.
Expr unknownStride(const Expr& value, const Tiling& tiling, std::size_t axis) {
  const Axis& along = tiling.schedule.axes[axis];
  if (!value.as<Load>() || !along.reduced || along.dimensions.size() > 1)
    return {};
  const Expr stride = accessOf(value, tiling.form.dimensions).strides[along.dimensions.front()];
  return stride && !stride.as<Constant>() ? stride : Expr();
}

} // namespace

bool Panel::copiesVectors() const {
  const std::optional<std::size_t> lanes = tiling_->schedule.laneAxis();
  return lanes && (lanes == staging_.fastAxis || tiling_->schedule.axes[staging_.fastAxis].reduced);
}

bool Panel::transposes() const {
  const Schedule& schedule = tiling_->schedule;
  const Axis& source = schedule.axes[sourceAxis_];
  if (schedule.laneAxis() != staging_.fastAxis || schedule.axes[staging_.fastAxis].reduced ||
      sourceAxis_ == staging_.fastAxis || source.dimensions.size() > 1 ||
      !(source.reduced || (hasSteps(sourceAxis_) && isNumber(rowOf(sourceAxis_), 1))))
    return false;
  return std::ranges::all_of(loadsIn(operand().value), [&](const Expr& element) {
    const Access access = accessOf(element, tiling_->form.dimensions);
    return access.isUnit(source.dimensions.front()) || !access.moves(source.dimensions.front());
  });
}

Buffer Panel::allocateVectors(const std::vector<Expr>& shape, Lanes& lanes, Block& block) const {
  Buffer vectors = makeBuffer({.name = operand().var->name + "_copied",
                               .element = operand().value.type(),
                               .memory = Memory::Private,
                               .shape = shape});
  block.emplace_back(Allocate{lanes.wide[vectors] = widen(vectors)});
  return vectors;
}

/// Runs `body` with the positions of `axis` from `first` on in the lanes.
Block Panel::alongLanes(std::size_t axis, const Expr& first, const Block& body, Lanes lanes) const {
  const std::vector<std::size_t>& dimensions = tiling_->schedule.axes[axis].dimensions;
  // A dimension that itself runs through the lanes keeps the load contiguous.
  const Var position = dimensions.size() == 1 ? tiling_->form.dimensions[dimensions.front()].index
                                              : indexVar(tiling_->nameOf(axis) + "_at");
  lanes.consecutive.insert(position);
  Block inLanes;
  if (dimensions.size() > 1)
    tiling_->bindDimensions(axis, position, inLanes);
  return joined({Let{position, first}}, vectorize(joined(inLanes, body), lanes));
}

Block Panel::storeVector(Places places, const Expr& value, Lanes lanes) const {
  const Var offset = indexVar(tiling_->nameOf(staging_.fastAxis) + "_offset");
  const Expr start = std::exchange(places[staging_.fastAxis].offset, offset);
  lanes.consecutive.insert(offset);
  return joined({Let{offset, start}}, vectorize({storeTo(element(places, {}), value)}, lanes));
}

/// Copies one vector, or one element where the schedule has no lanes. `first` is its position.
Block Panel::copyFastAxis(const Ranges& ranges, const Places& places, const Expr& first) const {
  const std::size_t axis = staging_.fastAxis;
  const bool isReduced = tiling_->schedule.axes[axis].reduced;
  const Expr& end = ranges[axis].end;
  const Expr real = isReduced ? first : minOf(first, end - number(1));
  Block block;
  if (!copiesVectors()) {
    tiling_->bindDimensions(axis, real, block);
    return joined(block, {storeTo(element(places, {}), operand().value)});
  }
  const Expr width = tiling_->schedule.totalOf(Layer::Lanes);
  const auto copy = [&](bool isWhole) {
    Block part;
    Lanes lanes{.width = width};
    const Expr vector = load(allocateVectors({}, lanes, part), {});
    if (!isWhole)
      lanes.count = named(part, "lanes", minOf(width, end - real));
    Block fill = alongLanes(axis, isWhole ? first : real, {storeTo(vector, operand().value)}, lanes);
    if (const Expr stride = unknownStride(operand().value, *tiling_, axis)) { // A matrix of one column is a vector.
      Block contiguous;
      tiling_->bindDimensions(axis, isWhole ? first : real, contiguous);
      const Buffer& wide = lanes.wide.begin()->second;
      const auto operands = isWhole ? std::vector{operand().value} : std::vector{operand().value, lanes.count};
      contiguous.emplace_back(Store{wide, {}, Expr(Primitive::VectorLoad, wide->element, operands)});
      fill = branch(equal(stride, number(1)), std::move(contiguous), std::move(fill));
    }
    append(part, std::move(fill));
    if (!isReduced)
      lanes.count = {};
    return joined(part, storeVector(places, vector, lanes));
  };
  return branch(lessEqual(first + width, end), copy(true), copy(false));
}

Block Panel::copyTransposed(const Ranges& ranges, Places places, const std::vector<Expr>& positions) const {
  const std::size_t fast = staging_.fastAxis;
  const Expr width = tiling_->schedule.totalOf(Layer::Lanes);
  Block block, fill;
  Lanes whole{.width = width};
  const Buffer rows = allocateVectors({width}, whole, block);
  Lanes some = whole;
  some.count = named(block, "lanes", minOf(width, ranges[sourceAxis_].end - positions[sourceAxis_]));
  const Var row = indexVar("row");
  tiling_->bindDimensions(fast, minOf(positions[fast] + row, ranges[fast].end - number(1)), fill);
  append(fill, alongLanes(sourceAxis_, positions[sourceAxis_], {Store{rows, {row}, operand().value}}, some));
  block.emplace_back(countTo(row, width, std::move(fill), true));
  append(block, transposeInPlace(whole.wide.at(rows), width));
  Expr& place = hasSteps(sourceAxis_) ? places[sourceAxis_].step : places[sourceAxis_].offset;
  place = place + row;
  block.emplace_back(
      countTo(row, width, branch(less(row, some.count), storeVector(places, load(rows, {row}), whole)), true));
  return block;
}

Block Panel::copyAlone(const Ranges& ranges) const {
  const Schedule& schedule = tiling_->schedule;
  const std::size_t fast = staging_.fastAxis;
  const bool isTransposed = transposes();
  const auto strideOf = [&](std::size_t axis) {
    const bool hasLanes = (axis == fast && copiesVectors()) || (axis == sourceAxis_ && isTransposed);
    return hasLanes ? schedule.totalOf(Layer::Lanes) : number(1);
  };
  Places places(ranges.size());
  std::vector<Expr> positions(ranges.size());
  std::vector<For> loops;
  const auto walkStep = [&](std::size_t axis) {
    if (schedule.axes[axis].reduced || isNumber(rowOf(axis), 1))
      return;
    const Var counter = indexVar("r" + tiling_->nameOf(axis));
    const ScheduledLoop* registers = schedule.find(axis, Layer::Registers);
    const bool stopsAtEdge = registers && registers->shrinks;
    const Expr end = stopsAtEdge ? minOf(rowOf(axis), ranges[axis].end - positions[axis]) : rowOf(axis);
    loops.push_back({counter, number(0), end, strideOf(axis), {}});
    places[axis].offset = counter;
    positions[axis] = positions[axis] + counter;
  };
  // The source is read in long runs: its contiguous axis moves fastest, outside only what one step holds.
  Axes order = axes_;
  moveToBack(order, sourceAxis_);
  for (std::size_t axis : order) {
    const Range& range = ranges[axis];
    positions[axis] = range.begin;
    const Var counter = indexVar(tiling_->nameOf(axis) + "_copy");
    if (schedule.axes[axis].reduced) {
      loops.push_back({counter, number(0), range.end - range.begin, strideOf(axis), {}});
      places[axis].offset = counter;
      positions[axis] = range.begin + counter;
    } else if (hasSteps(axis)) {
      const Expr stride = axis == fast ? number(1) : strideOf(axis);
      loops.push_back({counter, number(0), divideUp(range.end - range.begin, rowOf(axis)), stride, {}});
      places[axis].step = counter;
      positions[axis] = range.begin + counter * rowOf(axis);
    }
    if (isTransposed)
      walkStep(axis);
  }
  if (!isTransposed)
    std::ranges::for_each(axes_, walkStep);
  Block block;
  for (std::size_t axis : axes_)
    if (axis != fast && !(axis == sourceAxis_ && isTransposed))
      tiling_->bindDimensions(
          axis, schedule.axes[axis].reduced ? positions[axis] : minOf(positions[axis], ranges[axis].end - number(1)),
          block);
  append(block,
         isTransposed ? copyTransposed(ranges, places, positions) : copyFastAxis(ranges, places, positions[fast]));
  return nested(std::move(loops), std::move(block));
}

} // namespace mdh::codegen
