#include "codegen/lower/register_tile.h"

#include "codegen/lower/dead_code.h"
#include "codegen/lower/ordered_steps.h"
#include "codegen/lower/prefetches.h"
#include "codegen/lower/shrinking.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

/// The term, or what the block has defined it as, if that is `a * b + c * d` or `a * b - c * d`.
Expr asSumOfProducts(Expr term, const Block& block) {
  if (std::ranges::all_of(block, [](const Stmt& stmt) { return stmt.as<Let>() || stmt.as<Update>(); }))
    for (const Stmt& stmt : block)
      if (const auto* let = stmt.as<Let>(); let && term == let->var)
        term = let->value;
  const bool isSum = isFloat(term.type().scalar) && (term.is(Op::Add) || term.is(Op::Sub));
  return isSum && term.operand(0).is(Op::Mul) && term.operand(1).is(Op::Mul) ? term : Expr();
}

class RegisterTile {
public:
  RegisterTile(Tiling& tiling, const std::vector<Panel>& panels, const Accumulators& accumulators, const Bins& bins)
      : tiling_(tiling), form_(tiling.form), schedule_(tiling.schedule), panels_(panels), accumulators_(accumulators),
        bins_(bins) {
    for (const ScheduledLoop& loop : schedule_.loops)
      if (loop.layer == Layer::Steps && schedule_.axes[loop.axis].reduced)
        reducedSteps_.push_back(loop);
  }

  /// A function without stores may be applied to a point twice, so its edge tiles need no branches.
  Block build(const Ranges& ranges) {
    const Axes concatenated = tiling_.axesWhere(false);
    if (!form_.mayRepeatPoints()) {
      if (tiling_.machine.hasItems && (bins_.needsBarriers() || form_.hasOrderedReductions()))
        return steps(0, withEdge(ranges, concatenated, Edge::Skip));
      const Expr isWhole = tiling_.isWhole(concatenated, ranges);
      return branch(isWhole, steps(0, ranges), steps(0, withEdge(ranges, concatenated, Edge::Skip)));
    }
    const Ranges clamped = withEdge(ranges, concatenated, Edge::Clamp);
    if (!tiling_.hasLanesOn(concatenated))
      return steps(0, clamped);
    const std::size_t lanes = schedule_.laneAxis().value_or(0);
    Ranges whole = clamped;
    whole[lanes].edge = Edge::None;
    const Expr isWhole = clamped[lanes].edge == Edge::Last ? boolConstant(false) : tiling_.isWhole({lanes}, ranges);
    return branch(either(readsOnlyPanelsAlong(lanes), isWhole), steps(0, whole), steps(0, clamped));
  }

private:
  const Panel* panelOf(std::size_t operand) const {
    auto found = std::ranges::find_if(panels_, [&](const Panel& panel) { return panel.staging().operand == operand; });
    return found == panels_.end() ? nullptr : &*found;
  }

  Expr readsOnlyPanelsAlong(std::size_t axis) const {
    auto moves = [&](const Expr& expr) { return std::ranges::count(axesUsedBy(expr, schedule_, form_), axis) > 0; };
    Expr only = boolConstant(std::ranges::none_of(freeVariables(form_.body.block), moves));
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand)
      if (moves(form_.body.operands[operand].value))
        only = both(only, panelOf(operand) ? isSet(panelOf(operand)->staging().enabled) : boolConstant(false));
    return only;
  }

  /// n = q * (unroll * step) + r: whole steps test nothing, and the rest goes one register at a time.
  Block steps(std::size_t depth, const Ranges& ranges) {
    if (depth == reducedSteps_.size())
      return joined(prefetchNextStep(tiling_, ranges), bins_.aroundStep(tile(ranges, form_.body.block, accumulators_)));
    ScheduledLoop loop = reducedSteps_[depth];
    if (!tiling_.shrunk.empty() && !form_.isOrdered())
      loop.size = number(1);
    Block block;
    const bool isNarrowedAlready = schedule_.find(loop.axis, Layer::Tiles) && !combinesInMemory(schedule_, loop.axis);
    const Range range = isNarrowedAlready ? ranges[loop.axis]
                                          : narrowed(tiling_, ranges, loop.axis, schedule_.stepOf(loop.axis), block);
    const std::string& name = tiling_.nameOf(loop.axis);
    const Expr step = schedule_.stepOf(loop.axis);
    if (form_.hasOrderedReductions() && !isNumber(step, 1))
      return joined(block, orderedSteps(tiling_, loop, range, ranges, accumulators_,
                                        [&](const auto&... arguments) { return tile(arguments...); }));
    const Expr stride = step * loop.size;
    const Var first = indexVar(name + "_step");
    Ranges inner = ranges;
    inner[loop.axis] = {.begin = first, .end = range.end, .isStep = true};
    if (isNumber(stride, 1) && shrinks(schedule_) && !isNumber(range.begin, 0)) { // From zero, it needs one counter.
      inner[loop.axis].begin = range.begin + first;
      return joined(block, {countTo(first, range.end - range.begin, steps(depth + 1, inner), false)});
    }
    if (isNumber(stride, 1))
      return joined(block, {For{first, range.begin, range.end, stride, steps(depth + 1, inner)}});

    const Expr length = range.isWholeTile ? schedule_.tileOf(loop.axis) : range.end - range.begin;
    const Expr wholeEnd = range.isShortTile ? range.begin : named(block, name + "_rest", range.end - length % stride);
    Ranges unrolled = inner;
    // Spread registers all walk as far as the first does.
    const ScheduledLoop* registers = schedule_.find(loop.axis, Layer::Registers);
    const Expr streams = registers && registers->isSpread ? registers->size : number(1);
    if (!isNumber(streams, 1))
      unrolled[loop.axis].stream = named(block, name + "_stream", (wholeEnd - range.begin) / streams);
    const Expr walkEnd = isNumber(streams, 1) ? wholeEnd : range.begin + unrolled[loop.axis].stream;
    const Var turn = indexVar("u" + name);
    if (!isNumber(loop.size, 1))
      unrolled[loop.axis].begin = first + turn * (step / streams);
    Block whole = steps(depth + 1, unrolled);
    if (!isNumber(loop.size, 1))
      whole = {countTo(turn, loop.size, std::move(whole), true)};
    if (depth + 1 == reducedSteps_.size())
      whole = joined(readAhead(tiling_, ranges, loop.axis, first), whole);
    if (!range.isShortTile)
      block.emplace_back(For{first, range.begin, walkEnd, stride / streams, std::move(whole)});

    inner[loop.axis].edge = Edge::Skip;
    inner[loop.axis].oneRegister = true;
    const Expr shortStep = schedule_.sizeOf(loop.axis, Layer::Warps) * schedule_.sizeOf(loop.axis, Layer::Items) *
                           schedule_.sizeOf(loop.axis, Layer::Lanes);
    block.emplace_back(For{first, wholeEnd, range.end, shortStep, steps(depth + 1, inner)});
    return block;
  }

  Expr fromMemory(std::size_t operand, const Ranges& ranges, const Point& point) const {
    const Expr& direct = form_.body.operands[operand].value;
    const Panel* panel = panelOf(operand);
    return panel ? select(isSet(panel->staging().enabled), panel->read(ranges, point), direct) : direct;
  }

  Block tile(const Ranges& ranges, const Block& function, const Accumulators& into) {
    // The edge of a plain map on a CPU is rare and holds no registers, so it stays a loop.
    const bool isRareEdge = form_.reductions.empty() && !tiling_.machine.hasItems &&
                            std::ranges::count(ranges, Edge::Skip, &Range::edge) > 0;
    Block block;
    std::vector<std::function<Expr(const Point&)>> readers;
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand)
      readers.emplace_back([&, operand](const Point& point) { return fromMemory(operand, ranges, point); });
    if (!isRareEdge)
      for (const PrivateCache& cache : schedule_.privateCaches)
        readers[cache.operand] = cacheInRegisters(cache, ranges, block);
    auto apply = [&](const Point& point) {
      Block body;
      Substitution values;
      for (std::size_t at = 0; at < readers.size(); ++at) {
        const Var& operand = form_.body.operands[at].var;
        values[operand] = named(body, operand->name + "_value", readers[at](point));
      }
      const Block placed = substitute(function, values);
      append(body, form_.scatters.empty() ? lowerUpdates(placed, into, point) : bins_.lowerUpdates(placed, point));
      return body;
    };
    append(block, tiling_.forEachPoint(tiling_.allAxes(), ranges, apply, !isRareEdge));
    return block;
  }

  std::function<Expr(const Point&)> cacheInRegisters(const PrivateCache& cache, const Ranges& ranges, Block& block) {
    const Operand& operand = form_.body.operands[cache.operand];
    const Axes axes = axesUsedBy(operand.value, schedule_, form_);
    const Buffer array = tiling_.allocateRegisters(operand.var->name + "_private", operand.value.type(), axes, block);
    Block fill = tiling_.forEachPoint(axes, ranges, [&](const Point& point) {
      return Block{Store{array, tiling_.subscriptsOf(point, axes), fromMemory(cache.operand, ranges, point)}};
    });
    // At an edge the lanes are filled under a mask, which reads the old ones: they must not be undefined.
    if (tiling_.hasLanesOn(axes) && ranges[schedule_.laneAxis().value_or(0)].edge == Edge::Skip)
      append(block, tiling_.forEachPoint(axes, {}, [&](const Point& point) {
        return Block{Store{array, tiling_.subscriptsOf(point, axes), zeroOf(array->element.scalar)}};
      }));
    append(block, branch(isSet(cache.enabled), std::move(fill)));
    return [=, this](const Point& point) {
      return select(isSet(cache.enabled), load(array, tiling_.subscriptsOf(point, axes)),
                    fromMemory(cache.operand, ranges, point));
    };
  }

  Expr onMultipliers(const Expr& term) const {
    return rewrite(term, [&](const Expr& node) {
      if (!isFloat(node.type().scalar) || !(node.is(Op::Add) || node.is(Op::Sub)))
        return Expr();
      const Expr one = cast(node.type().scalar, schedule_.unit);
      const Expr factor = node.is(Op::Add) ? one : unary(Op::Neg, one);
      return select(isSet(schedule_.addsByFma),
                    call(*findMathFunction("fma"), {node.operand(1), factor, node.operand(0)}), node);
    });
  }

  /// Along a row few terms come near the best so far, and the others then cost one comparison.
  Block merge(const Reduction& reduction, const Values& sofar, Values next) const {
    if (reduction.user || next.size() == 1 || !tiling_.hasLanesOn(tiling_.axesWhere(true)))
      return mergeInto(reduction, sofar, next);
    Block block;
    next[0] = named(block, "term", next[0]);
    const Expr contends = reduction.op == Combine::Min ? lessEqual(next[0], sofar[0]) : lessEqual(sofar[0], next[0]);
    return joined(block, branch(contends, mergeInto(reduction, sofar, next)));
  }

  Block lowerUpdates(const Block& block, const Accumulators& into, const Point& point) const {
    Substitution running;
    for (std::size_t at = 0; at < form_.reductions.size(); ++at)
      for (std::size_t component = 0; form_.reductions[at].scanLevel > 0 && component < into.arrays[at].size();
           ++component)
        running[form_.reductions[at].components[component]] = into.at(tiling_, at, point)[component];
    const Block lowered =
        into.updatedBy(tiling_, block, point, [&](const Reduction& reduction, const Values& sofar, Values next) {
          next[0] = schedule_.unit ? onMultipliers(next[0]) : next[0];
          if (const Expr sum = schedule_.chainsProducts ? asSumOfProducts(next[0], block) : Expr();
              sum && !reduction.user && reduction.op == Combine::Add)
            return storeAll(sofar, {withOperands(sum, {sofar[0] + sum.operand(0), sum.operand(1)})});
          return merge(reduction, sofar, std::move(next));
        });
    return running.empty() ? lowered : substitute(lowered, running);
  }

  Tiling& tiling_;
  const Form& form_;
  const Schedule& schedule_;
  const std::vector<Panel>& panels_;
  const Accumulators& accumulators_;
  const Bins& bins_;
  std::vector<ScheduledLoop> reducedSteps_;
};

} // namespace

Block accumulate(Tiling& tiling, const Ranges& ranges, const std::vector<Panel>& panels,
                 const Accumulators& accumulators, const Bins& bins) {
  return RegisterTile(tiling, panels, accumulators, bins).build(ranges);
}

} // namespace mdh::codegen
