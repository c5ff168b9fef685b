#include "codegen/lower/recombine.h"

#include "codegen/schedule/profile.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

/// Whether the lanes of each access in `finish` lie at most this many elements apart.
bool finishesInVectors(const Tiling& tiling, std::int64_t widestStride) {
  if (!tiling.hasLanesOn(tiling.axesWhere(false)))
    return true;
  const std::vector<std::size_t>& dimensions = tiling.schedule.axes[tiling.schedule.laneAxis().value_or(0)].dimensions;
  return std::ranges::all_of(accessesOf(tiling.form.finish.inlined(), tiling.form.dimensions), [&](const Access& each) {
    const Expr& stride = each.strides[dimensions.back()];
    const std::int64_t known = stride && dimensions.size() == 1 ? asInteger(stride).value_or(0) : 0;
    return (known >= 1 && known <= widestStride) ||
           std::ranges::none_of(dimensions, [&](std::size_t dimension) { return each.moves(dimension); });
  });
}

bool isCheapToFinish(const Tiling& tiling, std::int64_t widestStride) {
  return operationsIn(tiling.form.finish.inlined()) <= lightFunction && finishesInVectors(tiling, widestStride);
}

/// Whether the block's only store is its last statement, at subscripts that need nothing from the block.
bool endsInOneStore(const Block& block) {
  const Store* last = block.empty() ? nullptr : block.back().as<Store>();
  return last && !anyStmt({block.begin(), block.end() - 1}, [](const Stmt& stmt) { return stmt.as<Store>(); }) &&
         std::ranges::none_of(last->subscripts, [&](const Expr& subscript) {
           return readsMemory(subscript) || usesAny(subscript, declaredIn(block));
         });
}

class Delivery {
public:
  Delivery(Tiling& tiling, const Progress& progress)
      : tiling_(tiling), form_(tiling.form), progress_(progress), axes_(tiling.axesWhere(false)),
        isSplit_(leavesUnfinished(tiling.form, tiling.schedule)) {
    keeps_ = form_.foldsInPlace ? isSplit_ : either(isSplit_, negation(progress.isLastTile));
    continues_ = form_.foldsInPlace ? both(isSplit_, negation(progress.isFirstTile)) : negation(progress.isFirstTile);
  }

  /// Registers can only be named in unrolled code. A CPU unrolls the common case alone and sends all others through
  /// the stack, which keeps its code small; a GPU has no fast stack.
  Block build(const Ranges& ranges, const Accumulators& totals) {
    const Ranges edges = withEdge(ranges, axes_, Edge::Skip);
    if (tiling_.machine.hasItems) {
      Block block = branch(continues_, each(edges, totals, &Delivery::resume, true));
      append(block, branch(keeps_, each(edges, totals, &Delivery::keep, true), finishInRows(ranges, totals)));
      return block;
    }
    Block rare;
    const Accumulators spilled = Accumulators::allocate(tiling_, axes_, "_spilled", rare);
    append(rare, copyAccumulators(tiling_, spilled, totals));
    append(rare, inLoop(ranges, spilled));
    return branch(isCommon(ranges), unrolled(ranges, totals), std::move(rare));
  }

  Expr isCommon(const Ranges& ranges) const {
    return both(tiling_.isWhole(axes_, ranges), negation(either(keeps_, continues_)));
  }
  /// A load waits for an earlier masked store to the same line, even to other lanes, as those of short rows are. So
  /// at an edge all values are computed before the first is stored.
  Block unrolled(Ranges ranges, const Accumulators& totals) const {
    for (Range& range : ranges) // Here it does no harm to reach a row from the one before.
      range.distances = {};
    const Block code = form_.finish.inlined();
    if (tiling_.shrunk.empty() || !tiling_.hasLanesOn(axes_) || !endsInOneStore(code))
      return each(ranges, totals, &Delivery::finish, true);
    return tiling_.forEachPointStoringLast(axes_, ranges, code, "_new", [&](const Block& compute, const Point& point) {
      return substitute(compute, totals.results(tiling_, point));
    });
  }
  Block inLoop(const Ranges& ranges, const Accumulators& spilled) const {
    const Ranges edges = withEdge(ranges, axes_, Edge::Skip);
    if (finishesInVectors(tiling_, 1) || operationsIn(form_.finish.inlined()) > lightFunction)
      return each(edges, spilled, &Delivery::anyCase, false);
    return tiling_.forEachPoint(
        without(axes_, tiling_.schedule.laneAxis().value_or(0)), edges,
        [&](const Point& point) { return laneByLane(ranges, spilled, point); }, false);
  }

private:
  using Action = Block (Delivery::*)(const Accumulators&, const Point&) const;

  Block each(const Ranges& ranges, const Accumulators& totals, Action action, bool unrolled) const {
    if (tiling_.schedule.multipliesMatrices())
      return eachInRows(ranges, totals, action);
    return tiling_.forEachPoint(
        axes_, ranges, [&](const Point& point) { return (this->*action)(totals, point); }, unrolled);
  }

  /// Taking a position apart needs divisions, which beside tensor cores would cost as much as the terms. So the axis
  /// with fewer dimensions runs inside the other.
  Block eachInRows(const Ranges& ranges, const Accumulators& totals, Action action) const {
    const auto dimensionsOf = [&](std::size_t axis) { return tiling_.schedule.axes[axis].dimensions.size(); };
    const std::size_t inner = axes_.back() - (dimensionsOf(axes_.back()) > dimensionsOf(axes_.back() - 1) ? 1 : 0);
    return tiling_.forEachPoint(without(axes_, inner), ranges, [&](Point point) {
      return tiling_.forEachPoint({inner}, ranges, [&](const Point& inRow) {
        point.registers[inner] = inRow.registers[inner];
        return (this->*action)(totals, point);
      });
    });
  }

  /// A gather and a scatter cost more than the little arithmetic between them saves.
  Block laneByLane(const Ranges& ranges, const Accumulators& spilled, Point point) const {
    const std::size_t axis = tiling_.schedule.laneAxis().value_or(0);
    const Expr width = tiling_.schedule.totalOf(Layer::Lanes);
    const Var vector = indexVar("r" + tiling_.nameOf(axis)), lane = indexVar("lane");
    const Expr first = ranges[axis].begin + vector * width;
    point.registers[axis] = vector;
    Block block;
    tiling_.bindDimensions(axis, first + lane, block);
    const Accumulators single = Accumulators::allocate(tiling_, {}, "_single", block);
    for (std::size_t at = 0; at < form_.reductions.size(); ++at) {
      Values values = spilled.at(tiling_, at, point);
      for (Expr& value : values)
        value = laneOf(tiling_.wideElement(value), lane);
      append(block, storeAll(single.at(tiling_, at, point), values));
    }
    const For lanes =
        countTo(lane, minOf(width, ranges[axis].end - first), joined(block, anyCase(single, point)), false);
    return {countTo(vector, tiling_.schedule.sizeOf(axis, Layer::Registers), {lanes}, false)};
  }

  std::vector<Expr> partialsOf(std::size_t reduction) const {
    return elementsOf(form_.reductions[reduction].partials, form_.partialSubscripts(progress_.part));
  }

  Block resume(const Accumulators& totals, const Point& point) const {
    Block block;
    for (std::size_t at = 0; at < form_.reductions.size(); ++at)
      if (form_.reductions[at].scanLevel == 0) // A scan has started from there.
        append(block, mergeBefore(form_.reductions[at], partialsOf(at), totals.at(tiling_, at, point)));
    return block;
  }

  Block keep(const Accumulators& totals, const Point& point) const {
    Block block;
    for (std::size_t at = 0; at < form_.reductions.size(); ++at)
      append(block, storeAll(partialsOf(at), totals.at(tiling_, at, point)));
    return block;
  }

  Block finish(const Accumulators& totals, const Point& point) const { return totals.finished(tiling_, point); }

  Block anyCase(const Accumulators& totals, const Point& point) const {
    Block block;
    if (!isNumber(continues_, 0))
      block = branch(continues_, resume(totals, point));
    append(block, branch(keeps_, isNumber(keeps_, 0) ? Block() : keep(totals, point), finish(totals, point)));
    return block;
  }

  /// A compiler cannot move a load above a store that may alias it, so each load would wait for memory in turn. The
  /// loads of a whole row of registers therefore come first, and under no condition that would tie them to the stores.
  Block finishInRows(const Ranges& ranges, const Accumulators& totals) {
    Axes row, others;
    for (const ScheduledLoop& loop : tiling_.schedule.loops)
      if (loop.layer == Layer::Registers && !tiling_.schedule.axes[loop.axis].reduced)
        row = {loop.axis};
    std::ranges::set_difference(axes_, row, std::back_inserter(others));
    const Ranges edges = withEdge(ranges, others, Edge::Skip);
    Block single = each(withEdge(ranges, axes_, Edge::Skip), totals, &Delivery::finish, true);
    if (row.empty() || form_.finish.operands.empty())
      return single;
    Block rows = tiling_.forEachPoint(others, edges, [&](const Point& outer) {
      Block block;
      std::vector<Buffer> arrays;
      std::vector<Expr> values;
      for (const Operand& operand : form_.finish.operands) {
        arrays.push_back(tiling_.allocateRegisters(operand.var->name + "_row", operand.value.type(), row, block));
        values.push_back(operand.value);
      }
      append(block, tiling_.forEachPoint(row, edges, [&](const Point& inner) {
        return storeAll(elementsOf(arrays, tiling_.subscriptsOf(inner, row)), values);
      }));
      append(block, tiling_.forEachPoint(row, edges, [&](const Point& inner) {
        Point point = outer;
        for (std::size_t axis : row)
          point.registers[axis] = inner.registers[axis];
        Substitution known = totals.results(tiling_, point);
        for (std::size_t at = 0; at < arrays.size(); ++at)
          known[form_.finish.operands[at].var] = load(arrays[at], tiling_.subscriptsOf(inner, row));
        return substitute(form_.finish.block, known);
      }));
      return block;
    });
    return branch(tiling_.isWhole(row, ranges), std::move(rows), std::move(single));
  }

  Tiling& tiling_;
  const Form& form_;
  const Progress& progress_;
  Axes axes_;
  Expr isSplit_;
  Expr keeps_;     ///< The totals are incomplete, and go to the partials.
  Expr continues_; ///< The partials hold what earlier tiles found.
};

} // namespace

Block deliver(Tiling& tiling, const Ranges& ranges, const Accumulators& totals, const Progress& progress) {
  return branch(isLeader(tiling), Delivery(tiling, progress).build(ranges, totals));
}

Spill::Spill(Tiling& tiling, const Progress& progress)
    : tiling_(tiling), progress_(progress),
      spilled_(Accumulators::allocate(tiling, tiling.axesWhere(false), "_spilled", allocation_)) {}

Block Spill::deliverOrTake(const Ranges& fitted, const Accumulators& totals) {
  const Delivery delivery(tiling_, progress_);
  const Expr isDirect =
      both(boolConstant(isCheapToFinish(tiling_, tiling_.shrunk.empty() ? 2 : 1)), delivery.isCommon(fitted));
  mayTake_ |= !isNumber(isDirect, 1);
  return branch(isDirect, delivery.unrolled(fitted, totals),
                joined(copyAccumulators(tiling_, spilled_, totals), {Assign{isTaken_, boolConstant(true)}}));
}

bool Spill::isNeeded(Tiling& tiling, Ranges ranges, const Progress& progress) {
  for (const ScheduledLoop& loop : tiling.schedule.loops)
    ranges[loop.axis].isFitted |= loop.shrinks;
  return !isCheapToFinish(tiling, 1) || !isNumber(Delivery(tiling, progress).isCommon(ranges), 1);
}

Block Spill::around(const Block& tiles, const Ranges& ranges) const {
  if (!mayTake_)
    return tiles;
  const Block block = joined(joined(allocation_, {Declare{isTaken_, boolConstant(false)}}), tiles);
  return joined(block, branch(isTaken_, Delivery(tiling_, progress_).inLoop(ranges, spilled_)));
}

Block startScans(Tiling& tiling, const Ranges& ranges, const Accumulators& accumulators, const Progress& progress) {
  const Form& form = tiling.form;
  const Axes axes = tiling.axesWhere(false);
  Block block;
  const Accumulators seeds = Accumulators::allocate(tiling, axes, "_seed", block);
  append(block, resetAccumulators(tiling, seeds));
  append(block, tiling.forEachPoint(axes, withEdge(ranges, axes, Edge::Skip), [&](const Point& point) {
    const Var part = indexVar("part");
    Block opening = form.start, earlierParts, resuming;
    for (std::size_t at = 0; at < form.reductions.size(); ++at) {
      const Reduction& scan = form.reductions[at];
      if (scan.scanLevel == 0)
        continue;
      const Values seed = seeds.at(tiling, at, point);
      append(opening, storeAll(seed, scan.starts));
      if (const Values point = form.partialSubscripts(part); servesPieces(form, tiling.schedule))
        append(opening,
               branch(hasFlag(form.role, PieceFlag::Resumes),
                      mergeInto(scan, seed, elementsOf(scan.carriedTotals, {point.begin() + 1, point.end()}))));
      append(earlierParts, mergeInto(scan, seed, elementsOf(scan.totals, form.partialSubscripts(part))));
      append(resuming, storeAll(seed, elementsOf(scan.partials, form.partialSubscripts(progress.part))));
    }
    if (!isNumber(progress.part, 0))
      opening.emplace_back(countTo(part, progress.part, std::move(earlierParts), false));
    return branch(progress.isFirstTile, std::move(opening), std::move(resuming));
  }));
  return joined(block, copyAccumulators(tiling, accumulators, seeds));
}

} // namespace mdh::codegen
