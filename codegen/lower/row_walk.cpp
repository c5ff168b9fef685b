// There are two copies of the function. Whole register tiles in the interior run one without border tests, and load
// before they store, so that a compiler shares the loads of neighbouring rows. All else runs the function as it is
// written, one vector at a time. Which copy a point gets does not depend on the groups.
#include "codegen/lower/row_walk.h"

#include "codegen/lower/accumulators.h"
#include "codegen/lower/struct_accesses.h"
#include "codegen/schedule/accesses.h"
#include "codegen/schedule/dense_rows.h"
#include "codegen/schedule/interior.h"
#include "codegen/schedule/profile.h"
#include "ir/polynomial.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t mostUnrolledOperations = 256, fewestAlignedVectors = 8;
constexpr std::size_t mostPrefetches = 8;

/// A window that is a loop of the function shares its loads like any other, once it is unrolled.
Block withShortLoopsUnrolled(const Block& block) {
  return replaceStmts(block, [](const Stmt& stmt) -> std::optional<Block> {
    const auto* loop = stmt.as<For>();
    if (!loop || !asInteger(loop->begin) || !asInteger(loop->end) || !asInteger(loop->step) ||
        operationsIn({stmt}) > mostUnrolledOperations)
      return std::nullopt;
    return Block{For{loop->var, loop->begin, loop->end, loop->step, withShortLoopsUnrolled(loop->body), true}};
  });
}

/// `a[min(j, last)]` becomes `last < j ? a[last] : a[j]`: one element and a masked vector.
Expr unclamped(const Expr& element, const Var& index) {
  const Expr position = element.operands().back();
  if (!position.is(Op::Min) && !position.is(Op::Max))
    return element;
  const std::size_t side = uses(position.operand(0), index) ? 0 : 1;
  const Expr &moving = position.operand(side), &bound = position.operand(1 - side);
  if (!uses(moving, index) || uses(bound, index) || readsMemory(position))
    return element;
  const auto at = [&](const Expr& last) {
    Values subscripts = element.operands();
    subscripts.back() = last;
    return withOperands(element, std::move(subscripts));
  };
  return select(position.is(Op::Min) ? less(bound, moving) : less(moving, bound), at(bound),
                unclamped(at(moving), index));
}

Block withoutClampedGathers(const Block& block, const Var& index) {
  return rewrite(block, [&](const Expr& node) {
    const bool isInRow =
        node.as<Load>() && node.as<Load>()->buffer->memory != Memory::Private && !node.operands().empty();
    return isInRow ? unclamped(node, index) : Expr();
  });
}

/// Whether the element lies a constant distance after the other one, or at it.
bool leads(const Expr& element, const Expr& other) {
  if (element.as<Load>()->buffer != other.as<Load>()->buffer)
    return false;
  std::vector<std::int64_t> distances;
  for (std::size_t at = 0; at < element.operands().size(); ++at) {
    const std::optional<std::int64_t> distance = Polynomial(element.operand(at) - other.operand(at)).asConstant();
    if (!distance)
      return false;
    distances.push_back(*distance);
  }
  return distances >= std::vector<std::int64_t>(distances.size());
}

class RowWalk {
public:
  RowWalk(Tiling& tiling, std::size_t along)
      : tiling_(tiling), form_(tiling.form), schedule_(tiling.schedule), along_(along), axes_(tiling.axesWhere(false)),
        rows_(without(axes_, along)), lanes_(schedule_.totalOf(Layer::Lanes)), interior_(interiorOf(form_)) {}

  /// The grid of steps is shifted to start at the first whole vector of the interior.
  Block build(const Ranges& ranges) {
    const std::string& name = tiling_.nameOf(along_);
    const Range& range = ranges[along_];
    const Expr extent = extentOf(schedule_.axes[along_], form_), step = schedule_.stepOf(along_);
    Block block;
    const Expr shift = named(block, name + "_inset", firstWholeVector(extent));
    const auto shifted = [&](const Expr& position) {
      return isNumber(shift, 0) ? position : minOf(position + shift, extent);
    };
    const Expr from = named(block, name + "_inner", shifted(range.begin));
    const Expr end = named(block, name + "_last", shifted(range.end));
    const Expr& limit = interior_.ends[positionOf(along_)];
    const Expr room = limit == dimensionOf(along_).extent ? end - from : maxOf(minOf(end, limit) - from, number(0));
    const Expr to = named(block, name + "_rest", from + select(areInside(ranges), room / step * step, number(0)));
    append(block, schedule_.denseTerms > 0 ? denseTiles(ranges, from, to) : wholeTiles(ranges, from, to));

    const Var side = indexVar("side");
    const Expr isRight = isNumber(shift, 0) ? boolConstant(true) : isSet(side);
    const Expr left = select(isSet(range.begin), from, number(0));
    const Block rest = singleVectors(ranges, select(isRight, to, left), select(isRight, end, from));
    return joined(block, isNumber(shift, 0) ? rest : Block{countTo(side, number(2), rest, false)});
  }

private:
  std::size_t positionOf(std::size_t axis) const { return schedule_.axes[axis].dimensions.front(); }
  const Dimension& dimensionOf(std::size_t axis) const { return form_.dimensions[positionOf(axis)]; }

  /// In a long row it is also one whose stores would be aligned if the row were. Addresses play no part, since the two
  /// copies of the function may round differently.
  Expr firstWholeVector(const Expr& extent) const {
    const Expr& begin = interior_.begins[positionOf(along_)];
    const std::vector<Expr> stored = contiguousElements(true);
    const Var& index = dimensionOf(along_).index;
    const std::int64_t offset =
        stored.empty() ? 0 : Polynomial(stored.front().operands().back() - index).asConstant().value_or(0);
    if (offset <= 0)
      return isNumber(begin, 0) ? begin : roundUp(begin, lanes_);
    const Expr phase = select(lessEqual(lanes_ * number(fewestAlignedVectors), extent), number(offset), number(0));
    return roundUp(begin + phase, lanes_) - phase;
  }

  Expr areInside(const Ranges& ranges) const {
    Expr inside = both(interior_.exists, tiling_.isWhole(rows_, ranges));
    for (std::size_t axis : rows_) {
      const Expr &begin = interior_.begins[positionOf(axis)], &end = interior_.ends[positionOf(axis)];
      if (!isNumber(begin, 0))
        inside = both(inside, lessEqual(begin, ranges[axis].begin));
      if (end != dimensionOf(axis).extent)
        inside = both(inside, lessEqual(ranges[axis].begin + schedule_.stepOf(axis), end));
    }
    return inside;
  }

  Block wholeTiles(Ranges ranges, const Expr& from, const Expr& to) {
    const std::string& name = tiling_.nameOf(along_);
    const Var first = indexVar(name + "_step");
    Block block;
    Expr end = to, stride = schedule_.stepOf(along_), bypasses = number(0);
    ranges[along_] = {.begin = from, .end = to, .isStep = true};
    // LLVM would turn `row + 1` into `row | 1`, and then no longer see that neighbouring rows share loads.
    for (std::size_t axis : rows_)
      if (!isNumber(schedule_.stepOf(axis), 1))
        ranges[axis].begin = named(block, tiling_.nameOf(axis) + "_top", opaque(ranges[axis].begin));
    if (schedule_.streams) {
      // Several streams may bypass the caches only in whole lines: half-written ones evict each other.
      const Expr isOneStream = equal(schedule_.totalOf(Layer::Registers), schedule_.sizeOf(along_, Layer::Registers));
      const Expr inLines = storesWholeLines(ranges, block);
      bypasses = named(block, "bypasses", select(either(isOneStream, inLines), schedule_.streams, number(0)));
      if (!interior_.hasBorders && form_.reductions.empty()) { // One thread gets more from memory through several.
        const Expr fillsLine = lessEqual(number(lineBytes), lanes_ * number(schedule_.laneBytes));
        const Expr spreads =
            named(block, "spreads", both(both(fillsLine, isOneStream), both(inLines, isSet(bypasses))));
        const Expr share = (to - from) / schedule_.sizeOf(along_, Layer::Registers);
        ranges[along_].stream = named(block, name + "_stream", select(spreads, share, lanes_));
        end = select(spreads, from + share, to);
        stride = select(spreads, lanes_, stride);
      }
    }
    ranges[along_].begin = first;
    Block body = tile(ranges, withShortLoopsUnrolled(interior_.body), windowOf(true));
    if (schedule_.streams)
      body = withStreams(body, bypasses);
    block.emplace_back(For{first, from, end, stride, joined(prefetches(ranges, bypasses), body)});
    return block;
  }

  Block denseTiles(Ranges ranges, const Expr& from, const Expr& to) {
    const Var first = indexVar(tiling_.nameOf(along_) + "_step");
    const std::size_t terms = form_.dimensionsWhere(true).front();
    ranges[along_] = {.begin = first, .end = to, .isStep = true};
    Block block;
    for (std::int64_t count = 1; count <= schedule_.denseTerms; ++count) {
      const Block body = tile(ranges, denseRow(form_, positionOf(along_), terms, count), {});
      append(block, branch(equal(form_.dimensions[terms].extent, number(count)),
                           {For{first, from, to, schedule_.stepOf(along_), body}}));
    }
    return block;
  }

  std::vector<For> windowOf(bool mayUnroll) const {
    std::vector<For> window;
    for (const ScheduledLoop& loop : schedule_.loops)
      if (const Dimension& dimension = dimensionOf(loop.axis); loop.layer == Layer::Steps && dimension.reduced)
        window.push_back(countTo(dimension.index, dimension.extent, {},
                                 mayUnroll && asInteger(dimension.extent) && !isNumber(loop.size, 1)));
    return window;
  }

  Block withStreams(const Block& block, const Expr& bypasses) const {
    return rewrite(block, [&](const Expr& node) { return node == schedule_.streams ? bypasses : Expr(); });
  }

  Block singleVectors(Ranges ranges, const Expr& from, const Expr& to) {
    std::vector<For> loops;
    for (std::size_t axis : rows_) {
      Range& range = ranges[axis];
      range.oneRegister = true;
      if (isNumber(schedule_.stepOf(axis), 1))
        continue;
      const Var row = indexVar(tiling_.nameOf(axis) + "_row");
      loops.push_back({row, range.begin, minOf(range.begin + schedule_.stepOf(axis), range.end), number(1), {}});
      range.begin = row;
    }
    const Var first = indexVar(tiling_.nameOf(along_) + "_step");
    loops.push_back({first, from, to, lanes_, {}});
    ranges[along_] = {.begin = first, .end = to, .edge = Edge::Skip, .isStep = true, .oneRegister = true};
    const Block body =
        tile(ranges, withoutClampedGathers(form_.body.inlined(), dimensionOf(along_).index), windowOf(false));
    return nested(std::move(loops), schedule_.streams ? withStreams(body, number(0)) : body);
  }

  Block tile(const Ranges& ranges, const Block& function, std::vector<For> window) {
    if (form_.reductions.empty() && tiling_.axesWhere(true).empty() && form_.finish.block.empty())
      return storingLast(ranges, function);
    Block block;
    const Accumulators totals = Accumulators::allocate(tiling_, axes_, "_acc", block);
    append(block, resetAccumulators(tiling_, totals));
    const auto addTerms = [&](const Point& point) { return totals.updatedBy(tiling_, function, point); };
    const auto finish = [&](const Point& point) { return totals.finished(tiling_, point); };
    append(block, nested(std::move(window), tiling_.forEachPoint(axes_, ranges, addTerms)));
    return joined(block, tiling_.forEachPoint(axes_, ranges, finish));
  }

  /// A store may alias any load, so the function's last one waits until all points of the tile have made theirs.
  Block storingLast(const Ranges& ranges, const Block& function) {
    const Store* last = function.empty() ? nullptr : function.back().as<Store>();
    const Expr element = last ? load(last->buffer, last->subscripts) : Expr();
    if (!last || ranges[along_].oneRegister || last->buffer->memory == Memory::Private ||
        usesAny(element, declaredIn(function)) || std::ranges::any_of(last->subscripts, readsMemory) ||
        structSizeOf(element, Variance({}, {dimensionOf(along_).index}, {}))) // Its members are stored together.
      return tiling_.forEachPoint(axes_, ranges, [&](const Point&) { return function; });
    return tiling_.forEachPointStoringLast(axes_, ranges, function, "_next",
                                           [](const Block& compute, const Point&) { return compute; });
  }

  /// What the interior loads, or stores, in whole vectors. Of a window it is the last tap.
  std::vector<Expr> contiguousElements(bool stored) const {
    const Block code = joined(interior_.body, form_.finish.inlined());
    Substitution lastTap;
    for (std::size_t at : form_.dimensionsWhere(true))
      lastTap[form_.dimensions[at].index] = form_.dimensions[at].extent - number(1);
    std::vector<Expr> elements;
    const VarSet locals = declaredIn(code);
    const auto add = [&](const Expr& element) {
      if (element.as<Load>() && element.as<Load>()->buffer->memory != Memory::Private && !usesAny(element, locals) &&
          std::ranges::all_of(element.operands(), isSpeculatable) &&
          accessOf(element, form_.dimensions).isUnit(positionOf(along_)))
        elements.push_back(substitute(element, lastTap));
    };
    if (!stored)
      forEachNode(code, add);
    forEachStmt(code, [&](const Stmt& stmt) {
      if (const auto* store = stmt.as<Store>(); store && stored)
        add(load(store->buffer, store->subscripts));
    });
    return elements;
  }

  Block atRegister(const Ranges& ranges, const Point& point, const Expr& ahead) const {
    Block block;
    for (std::size_t axis : rows_)
      tiling_.bindDimensions(axis, ranges[axis].begin + point.registers[axis], block);
    const Range& range = ranges[along_];
    tiling_.bindDimensions(
        along_, range.begin + point.registers[along_] * (range.stream ? range.stream : lanes_) + ahead, block);
    return block;
  }

  Expr storesWholeLines(const Ranges& ranges, Block& block) const {
    const Var whole = makeVar("in_lines", Scalar::Bool);
    block.emplace_back(Declare{whole, boolConstant(true)});
    append(block, tiling_.forEachRegister(rows_, [&](const Point& point) {
      Block tests = atRegister(ranges, point, number(0));
      for (const Expr& element : contiguousElements(true)) {
        const Expr perLine = number(lineBytes / sizeOf(element.type().scalar));
        const Expr isAligned(Primitive::IsAligned, Scalar::Bool, {element, perLine});
        tests.emplace_back(Assign{whole, both(whole, both(isAligned, isMultiple(schedule_.stepOf(along_), perLine)))});
      }
      return tests;
    }));
    return whole;
  }

  /// Of an array's neighbours only the foremost comes from memory.
  Block prefetches(const Ranges& ranges, const Expr& bypasses) const {
    if (!schedule_.readAhead)
      return {};
    std::vector<Expr> fronts;
    const std::vector<Expr> stored = contiguousElements(true);
    for (const Expr& element : joined(contiguousElements(false), stored))
      if (std::ranges::none_of(fronts, [&](const Expr& front) { return leads(front, element); })) {
        std::erase_if(fronts, [&](const Expr& front) { return leads(element, front); });
        fronts.push_back(element);
      }
    if (fronts.size() > mostPrefetches)
      return {};
    return branch(isSet(schedule_.readAhead), tiling_.forEachRegister(axes_, [&](const Point& point) {
      Block block = atRegister(ranges, point, schedule_.readAhead);
      const Expr startsLine =
          isMultiple(point.registers[along_] * lanes_ * number(schedule_.laneBytes), number(lineBytes));
      for (const Expr& front : fronts)
        append(block, branch(contains(stored, front) ? both(startsLine, negation(isSet(bypasses))) : startsLine,
                             {Effect{Effect::Kind::Prefetch, {front}}}));
      return block;
    }));
  }

  Tiling& tiling_;
  const Form& form_;
  const Schedule& schedule_;
  std::size_t along_;
  Axes axes_, rows_; ///< The concatenated axes, with and without that of the lanes.
  Expr lanes_;
  Interior interior_;
};

} // namespace

Block walkRows(Tiling& tiling, const Ranges& ranges) {
  return RowWalk(tiling, tiling.schedule.laneAxis().value_or(0)).build(ranges);
}

Expr mostInsetOf(const Form& form, const Schedule& schedule) {
  const Axis& axis = schedule.axes[schedule.laneAxis().value_or(0)];
  return interiorOf(form).begins[axis.dimensions.front()] + schedule.totalOf(Layer::Lanes);
}

} // namespace mdh::codegen
