#include "codegen/lower/panel.h"

#include "codegen/schedule/accesses.h"

#include <algorithm>

namespace mdh::codegen {

using namespace ir;

namespace {

/// The loads that an operand makes whatever its values are, and whose addresses need no other load.
std::vector<Expr> plainLoadsIn(const Expr& value) {
  std::vector<Expr> loads = loadsIn(value);
  const bool isPlain = !anyNode(value, [](const Expr& node) {
    return (node.is(Op::Select) && readsMemory(node)) ||
           (node.as<Load>() && std::ranges::any_of(node.operands(), readsMemory));
  });
  return isPlain ? loads : std::vector{value};
}

} // namespace

Panel::Panel(Tiling& tiling, const Staging& staging, bool isDouble)
    : tiling_(&tiling), staging_(staging), axes_(axesUsedBy(operand().value, tiling.schedule, tiling.form)),
      sourceAxis_(sourceAxisOf(operand(), tiling.schedule, tiling.form)), stepped_(tiling.schedule.axes.size()),
      isDouble_(isDouble), loads_(plainLoadsIn(operand().value)) {
  moveToBack(axes_, staging.fastAxis);
  const std::vector<ScheduledLoop> loops = tiling.schedule.sequentialLoops();
  for (const ScheduledLoop& loop : std::span(loops).first(staging.depth))
    stepped_[loop.axis] = loop.layer == Layer::Steps;
  std::vector<Expr> shape;
  if (isDouble)
    shape.push_back(number(2));
  for (std::size_t axis : axes_)
    if (hasSteps(axis))
      shape.push_back(tiling.schedule.sizeOf(axis, Layer::Tiles));
  for (std::size_t axis : axes_)
    shape.push_back(rowOf(axis));
  shape.back() = staging.pitch ? staging.pitch : shape.back() + staging.padding;
  buffer_ = makeBuffer({.name = operand().var->name + "_local",
                        .element = operand().value.type(),
                        .memory = Memory::Local,
                        .shape = shape});
  tiling.kernel.locals.push_back(buffer_);
}

bool Panel::hasSteps(std::size_t axis) const { return !tiling_->schedule.axes[axis].reduced && !stepped_[axis]; }

Expr Panel::rowOf(std::size_t axis) const {
  const Schedule& schedule = tiling_->schedule;
  return schedule.axes[axis].reduced ? schedule.tileOf(axis) : schedule.stepOf(axis);
}

Expr Panel::spanOf(std::size_t axis) const { return hasSteps(axis) ? tiling_->schedule.tileOf(axis) : rowOf(axis); }

Expr Panel::element(const Places& places, const Expr& half) const {
  std::vector<Expr> subscripts;
  if (isDouble_)
    subscripts.push_back(half);
  for (std::size_t axis : axes_)
    if (hasSteps(axis))
      subscripts.push_back(places[axis].step);
  for (std::size_t axis : axes_)
    subscripts.push_back(places[axis].offset);
  return load(buffer_, std::move(subscripts));
}

void Panel::holds(const Ranges& ranges, const Expr& half) {
  origin_ = ranges;
  half_ = half;
}

Expr Panel::read(const Ranges& ranges, const Point& point) const {
  Places places(ranges.size());
  for (std::size_t axis : axes_) {
    const Expr distance = ranges[axis].begin - origin_[axis].begin;
    if (tiling_->schedule.axes[axis].reduced)
      places[axis].offset = distance + point.offsets[axis];
    else
      places[axis] = {stepped_[axis] ? number(0) : distance / rowOf(axis), point.offsets[axis]};
  }
  return element(places, half_);
}

Block Panel::prefetchNext(const Ranges& ranges, std::size_t ahead, std::size_t paced) const {
  const Schedule& schedule = tiling_->schedule;
  const Expr& source = loads_.front();
  const Axes reduced = tiling_->axesWhere(true);
  if (!source.as<Load>() || std::ranges::any_of(source.operands(), readsMemory) || reduced.size() != 1)
    return {};
  const std::size_t depth = reduced.front();
  const Expr perLine = number(lineBytes / sizeOf(source.type().scalar));
  const Expr stride = sourceAxis_ == depth ? perLine : number(1);
  const Expr turn = (ranges[paced].begin - origin_[paced].begin) / schedule.stepOf(paced);
  const Var position = indexVar(tiling_->nameOf(depth) + "_ahead"), row = indexVar("r" + tiling_->nameOf(ahead));
  Block block;
  for (std::size_t axis : axes_)
    tiling_->bindDimensions(axis,
                            axis == depth   ? position
                            : axis == ahead ? ranges[axis].begin + rowOf(axis) + row
                                            : ranges[axis].begin,
                            block);
  block.emplace_back(Effect{Effect::Kind::Prefetch, {source}});
  // A row that is contiguous needs only its two ends.
  const Expr rowStride = sourceAxis_ == ahead ? maxOf(rowOf(ahead) - number(1), number(1)) : number(1);
  return {For{position,
              ranges[depth].begin + turn * stride,
              ranges[depth].end,
              schedule.sizeOf(paced, Layer::Tiles) * stride,
              {For{row, number(0), rowOf(ahead), rowStride, std::move(block), true}}}};
}

Expr Panel::runsPerItem() const {
  Expr elements = number(1);
  for (std::size_t axis : axes_)
    elements = elements * spanOf(axis);
  return divideUp(elements / staging_.copyRun, tiling_->schedule.itemsPerGroup());
}

Block Panel::allocateShare() {
  Block block;
  shares_.clear();
  for (const Expr& value : loads_) {
    shares_.push_back(makeBuffer({.name = operand().var->name + "_fetched",
                                  .element = value.type(),
                                  .memory = Memory::Private,
                                  .shape = {runsPerItem(), staging_.copyRun}}));
    block.emplace_back(Allocate{shares_.back()});
  }
  return block;
}

/// Neighbouring items take neighbouring runs of the source. The positions count from the panel's first.
Block Panel::forEachRun(const std::function<Block(const Expr&, const std::vector<Expr>&)>& body) const {
  Axes order = axes_;
  moveToBack(order, sourceAxis_);
  std::vector<Expr> radices;
  for (std::size_t axis : order)
    radices.push_back(axis == sourceAxis_ ? spanOf(axis) / staging_.copyRun : spanOf(axis));
  const Expr items = tiling_->schedule.itemsPerGroup();
  const Var turn = indexVar("turn");
  Block block, inside;
  const Expr run = named(block, "run", turn * items + tiling_->kernel.item);
  const std::vector<Expr> digits = digitsOf(run, radices);
  std::vector<Expr> positions(tiling_->schedule.axes.size());
  for (std::size_t at = 0; at < order.size(); ++at)
    positions[order[at]] = named(inside, tiling_->nameOf(order[at]) + "_copy",
                                 order[at] == sourceAxis_ ? digits[at] * staging_.copyRun : digits[at]);
  append(inside, body(turn, positions));
  append(block,
         branch(either(isMultiple(productOf(radices), items), less(run, productOf(radices))), std::move(inside)));
  return {countTo(turn, runsPerItem(), std::move(block), true)};
}

/// Without `inRun`, the run is known to lie inside its range.
Block Panel::bindClamped(const Ranges& ranges, std::vector<Expr> positions, const Expr& inRun) const {
  Block block;
  if (inRun)
    positions[sourceAxis_] = positions[sourceAxis_] + inRun;
  for (std::size_t axis : axes_) {
    const Expr position = ranges[axis].begin + positions[axis];
    const bool isInside = ranges[axis].isWholeTile || (axis == sourceAxis_ && !inRun);
    tiling_->bindDimensions(axis, isInside ? position : minOf(position, ranges[axis].end - number(1)), block);
  }
  return block;
}

/// Whether every run is whole, contiguous and aligned. It is the same for all items.
Expr Panel::canLoadRuns(const Ranges& ranges) const {
  const Form& form = tiling_->form;
  const Expr& run = staging_.copyRun;
  const std::vector<std::size_t>& source = tiling_->schedule.axes[sourceAxis_].dimensions;
  const Range& range = ranges[sourceAxis_];
  if (isNumber(run, 1) || std::ranges::any_of(ranges, &Range::isShortTile))
    return boolConstant(false);
  Expr possible = range.isWholeTile ? boolConstant(true) : lessEqual(range.begin + spanOf(sourceAxis_), range.end);
  if (source.size() > 1)
    possible = both(possible, isMultiple(form.dimensions[source.back()].extent, run));
  for (const Expr& value : loads_) {
    if (!value.as<Load>() || std::ranges::any_of(value.operands(), readsMemory))
      return boolConstant(false);
    const Access access = accessOf(value, form.dimensions);
    if (!access.isUnit(source.back()) || !std::ranges::all_of(access.strides, &Expr::operator bool))
      return boolConstant(false);
    possible = withAlignedRuns(possible, value, access, form.dimensions, source.back(), run);
  }
  return possible;
}

Block Panel::fetch(const Ranges& ranges) const {
  const Expr inRuns = canLoadRuns(ranges);
  Block runs = forEachRun([&](const Expr& turn, const std::vector<Expr>& positions) {
    Block block = bindClamped(ranges, positions, {});
    for (std::size_t at = 0; at < loads_.size(); ++at)
      block.emplace_back(
          Effect{Effect::Kind::CopyRun, {load(shares_[at], {turn, number(0)}), loads_[at], staging_.copyRun}});
    return block;
  });
  Block singles = forEachRun([&](const Expr& turn, const std::vector<Expr>& positions) {
    const Var inRun = indexVar("in_run");
    Block block = bindClamped(ranges, positions, inRun);
    for (std::size_t at = 0; at < loads_.size(); ++at)
      block.emplace_back(Store{shares_[at], {turn, inRun}, loads_[at]});
    return Block{countTo(inRun, staging_.copyRun, std::move(block), true)};
  });
  return branch(inRuns, std::move(runs), std::move(singles));
}

Block Panel::commit(const Ranges& ranges, const Expr& half) const {
  return forEachRun([&](const Expr& turn, const std::vector<Expr>& positions) {
    const Var inRun = indexVar("in_run");
    Block block = bindClamped(ranges, positions, inRun);
    Places places(positions.size());
    for (std::size_t axis : axes_) {
      const Expr position = axis == sourceAxis_ ? positions[axis] + inRun : positions[axis];
      places[axis] =
          hasSteps(axis) ? Place{position / rowOf(axis), position % rowOf(axis)} : Place{number(0), position};
    }
    const Expr value = rewrite(operand().value, [&](const Expr& node) {
      auto fetched = std::ranges::find(loads_, node);
      return fetched == loads_.end() ? Expr() : load(shares_[fetched - loads_.begin()], {turn, inRun});
    });
    block.push_back(storeTo(element(places, half), value));
    return Block{countTo(inRun, staging_.copyRun, std::move(block), true)};
  });
}

} // namespace mdh::codegen
