#include "codegen/lower/recombine.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace mdh::codegen {
namespace {

using namespace ir;

using PerReduction = std::function<Block(std::size_t, const Reduction&)>;

/// The ordered ones are left out: all items and lanes hold their totals already.
Block forEachReduction(const Tiling& tiling, const PerReduction& body) {
  Block block;
  for (std::size_t at = 0; at < tiling.form.reductions.size(); ++at)
    if (!tiling.form.reductions[at].isOrdered())
      append(block, body(at, tiling.form.reductions[at]));
  return block;
}

/// Leaves the outcome in the first register of each reduced axis.
void foldRegisters(Tiling& tiling, const Accumulators& accumulators, Block& block) {
  const Axes reduced = tiling.axesWhere(true);
  if (std::ranges::none_of(reduced, [&](std::size_t axis) { return tiling.schedule.find(axis, Layer::Registers); }))
    return;
  append(block, tiling.forEachPoint(tiling.allAxes(), {}, [&](const Point& point) {
    Point first = point;
    Expr isOther = boolConstant(false);
    for (std::size_t axis : reduced) {
      isOther = either(isOther, isSet(point.registers[axis]));
      first.registers[axis] = number(0);
    }
    return branch(isOther, forEachReduction(tiling, [&](std::size_t at, const Reduction& reduction) {
                    return mergeInto(reduction, accumulators.at(tiling, at, first), accumulators.at(tiling, at, point));
                  }));
  }));
}

/// Halves the lanes again and again, which is shorter than a chain and is what compilers turn into shuffles.
Accumulators foldLanes(Tiling& tiling, const Accumulators& accumulators, Block& block) {
  const Axes concatenated = tiling.axesWhere(false);
  const Accumulators totals = Accumulators::allocate(tiling, concatenated, "_total", block);
  const Expr width = tiling.schedule.totalOf(Layer::Lanes);
  append(block, tiling.forEachRegister(concatenated, [&](const Point& point) {
    Block firstLanes;
    for (std::size_t at = 0; at < totals.arrays.size(); ++at) {
      if (!tiling.form.reductions[at].isOrdered())
        continue;
      Values values = accumulators.at(tiling, at, point);
      for (Expr& value : values)
        value = laneOf(tiling.wideElement(value), number(0));
      append(firstLanes, storeAll(totals.at(tiling, at, point), values));
    }
    return firstLanes;
  }));
  append(block, tiling.forEachRegister(concatenated, [&](const Point& point) {
    return forEachReduction(tiling, [&](std::size_t at, const Reduction& reduction) {
      const Var lane = indexVar("lane"), level = indexVar("level");
      Block fold, spread;
      std::vector<Buffer> arrays;
      for (const Expr& element : accumulators.at(tiling, at, point)) {
        const Buffer& buffer = element.as<Load>()->buffer;
        arrays.push_back(makeBuffer({.name = buffer->name + "_lanes",
                                     .element = buffer->element,
                                     .memory = Memory::Private,
                                     .shape = {width}}));
        fold.emplace_back(Allocate{arrays.back()});
        spread.emplace_back(Store{arrays.back(), {lane}, laneOf(tiling.wideElement(element), lane)});
      }
      const Expr half = binary(Op::Shr, width, level + number(1));
      const Block merge = mergeInto(reduction, elementsOf(arrays, {lane}), elementsOf(arrays, {lane + half}));
      fold.emplace_back(countTo(lane, width, std::move(spread), true));
      fold.emplace_back(countTo(level, number(4), {countTo(lane, half, merge, true)}, true));
      append(fold, storeAll(totals.at(tiling, at, point), elementsOf(arrays, {number(0)})));
      return fold;
    });
  }));
  return totals;
}

Block shuffleItems(const Tiling& tiling, const Accumulators& totals) {
  Block block;
  for (const ScheduledLoop& loop : std::views::reverse(tiling.schedule.loops)) {
    if (loop.layer != Layer::Items)
      continue;
    const Var level = indexVar("level");
    const Expr distance = binary(Op::Shl, number(1), level);
    auto exchange = [&](const Point& point) {
      return forEachReduction(tiling, [&](std::size_t at, const Reduction& reduction) {
        Block merge;
        std::vector<Expr> others;
        for (const Expr& mine : totals.at(tiling, at, point))
          others.push_back(named(
              merge, "other", Expr(Primitive::ShuffleXor, mine.type(), {mine, distance * tiling.itemStrideOf(loop)})));
        append(merge, mergeInto(reduction, totals.at(tiling, at, point), others));
        return merge;
      });
    };
    if (tiling.schedule.axes[loop.axis].reduced)
      block.emplace_back(
          countTo(level, number(std::countr_zero(std::uint64_t{warpSize})),
                  branch(less(distance, loop.size), tiling.forEachRegister(tiling.axesWhere(false), exchange)), true));
  }
  return block;
}

/// An item's number among those that differ from it only on the given axes, and how many these are.
struct Team {
  Expr member = number(0), size = number(1);

  void add(const Expr& place, const Expr& count) {
    member = member * count + place;
    size = size * count;
  }
};

/// Two rounds, in which an item merges at most `size / fanIn` and `fanIn` values. Any team size works.
Block mergeInLocalMemory(Tiling& tiling, const Accumulators& totals) {
  constexpr std::int64_t fanIn = 16;
  const Schedule& schedule = tiling.schedule;
  Team sharing, owners;
  Expr speaks = boolConstant(true);
  for (std::size_t axis : tiling.allAxes()) {
    const bool isReduced = schedule.axes[axis].reduced;
    Team& team = isReduced ? sharing : owners;
    team.add(tiling.warps[axis], schedule.sizeOf(axis, Layer::Warps));
    if (isReduced && schedule.shuffles)
      speaks = both(speaks, equal(tiling.items[axis], number(0)));
    else
      team.add(tiling.items[axis], schedule.sizeOf(axis, Layer::Items));
  }
  if (isNumber(sharing.size, 1) || std::ranges::all_of(tiling.form.reductions, &Reduction::isOrdered))
    return {};
  const Axes concatenated = tiling.axesWhere(false);
  std::vector<Expr> shape;
  for (const ScheduledLoop& loop : schedule.loops)
    if (loop.layer == Layer::Registers && !schedule.axes[loop.axis].reduced)
      shape.push_back(loop.size);
  shape.insert(shape.end(), {sharing.size, owners.size});
  std::vector<std::vector<Buffer>> shared;
  for (const Reduction& reduction : tiling.form.reductions) {
    shared.emplace_back();
    for (const Var& component : reduction.isOrdered() ? std::vector<Var>() : reduction.components) {
      shared.back().push_back(makeBuffer(
          {.name = component->name + "_shared", .element = component->type, .memory = Memory::Local, .shape = shape}));
      tiling.kernel.locals.push_back(shared.back().back());
    }
  }
  Block block;
  const Expr member = named(block, "member", sharing.member), owner = named(block, "owner", owners.member);
  auto exchange = [&](const Expr& other, bool publishes) {
    return tiling.forEachRegister(concatenated, [&](const Point& point) {
      std::vector<Expr> subscripts = tiling.subscriptsOf(point, concatenated);
      subscripts.insert(subscripts.end(), {other, owner});
      return forEachReduction(tiling, [&](std::size_t at, const Reduction& reduction) {
        const std::vector<Expr> mine = totals.at(tiling, at, point), theirs = elementsOf(shared[at], subscripts);
        return publishes ? storeAll(theirs, mine) : mergeInto(reduction, mine, theirs);
      });
    });
  };
  const Var other = indexVar("other");
  Block firstRound{For{other, member + number(fanIn), sharing.size, number(fanIn), exchange(other, false)}};
  append(firstRound, exchange(member, true));
  append(block, branch(speaks, exchange(member, true)));
  block.push_back(barrier());
  firstRound = branch(both(speaks, less(member, number(fanIn))), std::move(firstRound));
  firstRound.push_back(barrier());
  append(block, branch(less(number(fanIn), sharing.size), std::move(firstRound)));
  append(block, branch(isLeader(tiling),
                       {For{other, number(1), minOf(sharing.size, number(fanIn)), number(1), exchange(other, false)}}));
  return block;
}

} // namespace

Expr isLeader(const Tiling& tiling) {
  Expr leads = boolConstant(true);
  for (std::size_t axis : tiling.axesWhere(true))
    leads = both(leads, both(equal(tiling.warps[axis], number(0)), equal(tiling.items[axis], number(0))));
  return leads;
}

Accumulators combineInGroup(Tiling& tiling, const Accumulators& accumulators, Block& block) {
  foldRegisters(tiling, accumulators, block);
  const Accumulators totals =
      tiling.hasLanesOn(tiling.axesWhere(true)) ? foldLanes(tiling, accumulators, block) : accumulators;
  if (tiling.schedule.shuffles)
    append(block, shuffleItems(tiling, totals));
  append(block, mergeInLocalMemory(tiling, totals));
  // The leader may read what the others stored, and overwrite what their scans started from.
  if (!tiling.form.mayRepeatPoints() && !isNumber(isLeader(tiling), 1))
    block.push_back(globalBarrier());
  return totals;
}

} // namespace mdh::codegen
