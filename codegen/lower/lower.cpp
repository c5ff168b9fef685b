// The way down: one lowering for every machine. It walks the schedule's sequential loops, narrows the range of an axis
// in each, and places the copies, the accumulators and their delivery between them.
#include "codegen/lower/dead_code.h"
#include "codegen/lower/loop_lanes.h"
#include "codegen/lower/matrix_loop.h"
#include "codegen/lower/prefetches.h"
#include "codegen/lower/recombine.h"
#include "codegen/lower/row_folds.h"
#include "codegen/lower/row_walk.h"
#include "codegen/lower/shrinking.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using namespace ir;

class Lowering {
public:
  Lowering(const Form& form, const Schedule& schedule, const Machine& machine)
      : tiling_{form, schedule, machine}, schedule_(schedule), loops_(schedule.sequentialLoops()),
        accumulatorDepth_(accumulatorDepth(schedule)) {
    for (const Staging& staging : schedule.stagings)
      panels_.emplace_back(tiling_, staging, isPipelined(staging.depth));
  }

  Kernel run() {
    Block body;
    placeItem(body);
    const Ranges ranges = tiling_.share = placeGroup(body);
    append(body, bins_.open(progress_.part, tiling_.kernel.group % schedule_.binning.ranges));
    append(body, inside(0, ranges));
    append(body, bins_.close());
    if (schedule_.streams)
      append(body, branch(isSet(schedule_.streams), {Effect{Effect::Kind::StreamFence}}));
    tiling_.kernel.body = removeDeadCode(body);
    return std::move(tiling_.kernel);
  }

private:
  std::vector<ScheduledLoop> loopsOn(std::initializer_list<Layer> layers) const {
    std::vector<ScheduledLoop> loops = schedule_.loops;
    std::erase_if(loops, [&](const ScheduledLoop& loop) { return std::ranges::count(layers, loop.layer) == 0; });
    return loops;
  }

  static std::vector<Expr> coordinatesOf(const Expr& index, const std::vector<ScheduledLoop>& loops) {
    std::vector<Expr> sizes(loops.size());
    std::ranges::transform(loops, sizes.begin(), &ScheduledLoop::size);
    return digitsOf(index, sizes);
  }

  void placeItem(Block& block) {
    tiling_.warps = tiling_.items = std::vector(schedule_.axes.size(), number(0));
    const std::vector<ScheduledLoop> loops = loopsOn({Layer::Warps, Layer::Items});
    const std::vector<Expr> coordinates = coordinatesOf(tiling_.kernel.item, loops);
    for (std::size_t at = 0; at < loops.size(); ++at) {
      const bool isWarp = loops[at].layer == Layer::Warps;
      (isWarp ? tiling_.warps : tiling_.items)[loops[at].axis] =
          named(block, tiling_.nameOf(loops[at].axis) + (isWarp ? "_warp" : "_item"), coordinates[at]);
    }
  }

  /// Shares differ by at most one grain. Grains count from zero, so a position gets the same bits for any number of
  /// threads: it is in the same place of the same register tile, unless `isGrain` says that this does not matter.
  Ranges placeGroup(Block& block) {
    Ranges ranges;
    for (const Axis& axis : schedule_.axes)
      ranges.push_back({number(0), named(block, axis.name + "_extent", extentOf(axis, tiling_.form))});
    const std::vector<ScheduledLoop> loops = loopsOn({Layer::Groups});
    const std::vector<Expr> coordinates = coordinatesOf(tiling_.kernel.group / schedule_.binning.ranges, loops);
    for (std::size_t at = 0; at < loops.size(); ++at) {
      const std::size_t axis = loops[at].axis;
      const std::string& name = tiling_.nameOf(axis);
      const Expr grain = schedule_.grainOf(axis);
      const Expr group = named(block, name + "_group", coordinates[at]);
      const Expr grains = named(block, name + "_grains", divideUp(ranges[axis].end, grain));
      const Expr share = named(block, name + "_share", grains / loops[at].size);
      const Expr spare = named(block, name + "_spare", grains - share * loops[at].size);
      auto startOf = [&](const Expr& which) { return (which * share + minOf(which, spare)) * grain; };
      const Expr walks = isSet(loops[at].walks), extent = ranges[axis].end;
      ranges[axis] = {named(block, name + "_begin", select(walks, startOf(group), group * grain)),
                      named(block, name + "_end", select(walks, minOf(startOf(group + number(1)), extent), extent))};
      if (schedule_.axes[axis].reduced)
        progress_.part = progress_.part * loops[at].size + group;
    }
    return ranges;
  }

  bool isPipelined(std::size_t depth) const {
    return schedule_.doubleBuffered && tiling_.machine.hasItems && depth > accumulatorDepth_ &&
           loops_[depth - 1].layer == Layer::Tiles &&
           std::ranges::count(schedule_.stagings, depth, &Staging::depth) > 0;
  }

  Block forEachPanel(std::size_t depth, const std::function<Block(Panel&)>& action) {
    Block block;
    for (Panel& panel : panels_)
      if (panel.staging().depth == depth)
        append(block, branch(isSet(panel.staging().enabled), action(panel)));
    return block;
  }

  Block allocateShares(std::size_t depth) {
    Block block;
    for (Panel& panel : panels_)
      if (panel.staging().depth == depth)
        append(block, panel.allocateShare());
    return block;
  }

  /// The body may overwrite an element that another item has copied, so the barrier then orders global memory too.
  Stmt barrierAfterCopies() const { return tiling_.form.bodyStores ? globalBarrier() : barrier(); }

  Block copies(std::size_t depth, const Ranges& ranges) {
    if (!tiling_.machine.hasItems)
      return forEachPanel(depth, [&](Panel& panel) { return panel.copyAlone(ranges); });
    Block block = allocateShares(depth);
    if (block.empty())
      return block;
    append(block, forEachPanel(depth, [&](Panel& panel) { return panel.fetch(ranges); }));
    block.push_back(barrier()); // Others may still read the tile before this one.
    append(block, forEachPanel(depth, [&](Panel& panel) { return panel.commit(ranges, {}); }));
    block.push_back(barrierAfterCopies());
    return block;
  }

  /// Everything inside the first `depth` sequential loops.
  Block inside(std::size_t depth, const Ranges& ranges, const Expr& half = {}) {
    if (schedule_.walksRows && depth + 1 == accumulatorDepth_)
      return walkRows(tiling_, ranges);
    Block block = half ? Block() : copies(depth, ranges);
    for (Panel& panel : panels_)
      if (panel.staging().depth == depth)
        panel.holds(ranges, half);
    if (depth != accumulatorDepth_) {
      append(block, loop(depth, ranges));
      return block;
    }
    if (schedule_.foldsRows)
      return foldRows(tiling_, ranges);
    if (!shrinks(schedule_))
      return joined(block, registerTile(depth, ranges));
    Spill spill(tiling_, progress_);
    const Block tiles = withFittedTile(tiling_, ranges, runAxis(ranges), [&](const Ranges& fitted) {
      Block tile = accumulated(depth, fitted);
      const Accumulators totals = combineInGroup(tiling_, accumulators_, tile);
      return joined(tile, spill.deliverOrTake(fitted, totals));
    });
    return joined(block, spill.around(tiles, ranges));
  }

  /// The axis of the innermost loop, if that can stand inside the choice of a tile's size, which then costs little.
  std::optional<std::size_t> runAxis(const Ranges& ranges) {
    if (accumulatorDepth_ == 0)
      return std::nullopt;
    const std::size_t axis = loops_[accumulatorDepth_ - 1].axis;
    const ScheduledLoop* registers = schedule_.find(axis, Layer::Registers);
    const ScheduledLoop* groups = schedule_.find(axis, Layer::Groups);
    const bool mayRun = (!groups || isNumber(groups->walks, 1)) && registers && registers->shrinks &&
                        schedule_.laneAxis() != axis && tiling_.form.constraints.empty() &&
                        !Spill::isNeeded(tiling_, ranges, progress_) &&
                        std::ranges::count(schedule_.stagings, accumulatorDepth_, &Staging::depth) == 0;
    return mayRun ? std::optional(axis) : std::nullopt;
  }

  /// Declares the accumulators, and runs all loops inside them.
  Block accumulated(std::size_t depth, const Ranges& ranges) {
    Block block;
    accumulators_ = Accumulators::allocate(tiling_, tiling_.allAxes(), "_acc", block);
    const bool scans = tiling_.form.scanLevels() > 0;
    append(block,
           scans ? startScans(tiling_, ranges, accumulators_, progress_) : resetAccumulators(tiling_, accumulators_));
    if (schedule_.prefetches)
      append(block, prefetches(depth, ranges));
    append(block,
           schedule_.multipliesMatrices() ? multiplyMatrices(tiling_, ranges, accumulators_) : loop(depth, ranges));
    return block;
  }

  Block registerTile(std::size_t depth, const Ranges& ranges) {
    Block block = accumulated(depth, ranges);
    if (!tiling_.form.scatters.empty())
      return block;
    const Accumulators totals = combineInGroup(tiling_, accumulators_, block);
    append(block, deliver(tiling_, ranges, totals, progress_));
    // The next tile combines in the same local memory. Also, PoCL 3.1 sends all items the first one's way if a branch
    // leads from the last barrier to the kernel's end.
    if (tiling_.form.scanLevels() > 0 && !isNumber(isLeader(tiling_), 1))
      block.push_back(globalBarrier()); // All start the next tile from what the leader has kept.
    else if (tiling_.machine.hasItems && !tiling_.kernel.locals.empty())
      block.push_back(barrier());
    return block;
  }

  /// What this register tile will write, and a share of each panel that is copied anew for each row of tiles.
  Block prefetches(std::size_t depth, const Ranges& ranges) {
    Block block = prefetchOutputs(tiling_, ranges);
    if (depth >= 2 && loops_[depth - 2].layer == Layer::Steps)
      for (const Panel& panel : panels_) // Also where the copy is off: the tile then reads the source itself.
        if (panel.staging().depth == depth - 1)
          append(block, panel.prefetchNext(ranges, loops_[depth - 2].axis, loops_[depth - 1].axis));
    return block;
  }

  Block loop(std::size_t depth, Ranges ranges) {
    if (depth == loops_.size() || (loops_[depth].layer == Layer::Steps && schedule_.axes[loops_[depth].axis].reduced))
      return accumulate(tiling_, ranges, panels_, accumulators_, bins_);
    const std::size_t axis = loops_[depth].axis;
    const bool isTiles = loops_[depth].layer == Layer::Tiles;
    const bool isOuterReduction = schedule_.axes[axis].reduced && depth < accumulatorDepth_;
    const Expr stride = isTiles ? schedule_.tileOf(axis) : schedule_.stepOf(axis);
    const Range range = ranges[axis];
    Block block;
    const Range trips = isOuterReduction ? range : narrowed(tiling_, ranges, axis, stride, block);
    if (isPipelined(depth + 1)) {
      ranges[axis] = trips;
      return joined(block, pipelinedTiles(depth, ranges));
    }
    const Var first = indexVar(tiling_.nameOf(axis) + (isTiles ? "_tile" : "_step"));
    Block body;
    const Expr end = isTiles ? named(body, first->name + "_end", minOf(first + stride, range.end)) : range.end;
    ranges[axis] = {.begin = first, .end = end, .isStep = !isTiles};
    if (isOuterReduction) {
      progress_.isFirstTile = both(progress_.isFirstTile, equal(first, range.begin));
      progress_.isLastTile = both(progress_.isLastTile, equal(end, range.end));
    }
    append(body, inside(depth + 1, ranges));
    // A compiler must see that there is one trip, or it keeps in registers all that it could hoist.
    const ScheduledLoop* groups = schedule_.find(axis, Layer::Groups);
    if (groups && isNumber(groups->walks, 0) && tiling_.form.constraints.empty())
      return joined(joined(block, {Let{first, range.begin}}), body);
    const Expr once = trips.end == range.end && trips.begin == range.begin ? range.begin + number(1)
                                                                           : minOf(range.begin + number(1), trips.end);
    const Expr length = range.end - range.begin;
    const bool runs = depth + 1 == accumulatorDepth_ && runAxis(ranges); // One trip takes all whole steps.
    block.emplace_back(For{first, trips.begin, groups ? select(isSet(groups->walks), trips.end, once) : trips.end,
                           runs ? named(block, first->name + "s", maxOf(length - length % stride, stride)) : stride,
                           std::move(body)});
    return block;
  }

  /// While one half of each panel is computed on, the next tile travels through registers into the other half. One
  /// barrier for each tile is then enough. A last, short tile goes by itself, so that the loop tests no bound.
  Block pipelinedTiles(std::size_t depth, const Ranges& ranges) {
    const std::size_t axis = loops_[depth].axis;
    const Range& range = ranges[axis];
    const Expr tile = schedule_.tileOf(axis);
    const Var first = indexVar(tiling_.nameOf(axis) + "_tile"), half = indexVar("side");
    auto wholeTileAt = [&](const Expr& position) {
      Ranges narrowed = ranges;
      narrowed[axis] = {.begin = position, .end = position + tile, .isWholeTile = true};
      return narrowed;
    };
    auto fetch = [&](const Ranges& part) {
      return forEachPanel(depth + 1, [&](Panel& panel) { return panel.fetch(part); });
    };
    auto commit = [&](const Ranges& part, const Expr& into) {
      return forEachPanel(depth + 1, [&](Panel& panel) { return panel.commit(part, into); });
    };
    Block block = allocateShares(depth + 1);
    const Expr end = named(block, tiling_.nameOf(axis) + "_short", range.end - (range.end - range.begin) % tile);
    const Ranges opening = wholeTileAt(range.begin), following = wholeTileAt(first + tile);
    append(block, branch(less(range.begin, end), fetch(opening)));
    block.emplace_back(Declare{half, number(0)});

    // The share crosses the loop's back edge: within one trip, a compiler would move the loads down to the stores.
    Block body = commit(wholeTileAt(first), half);
    body.push_back(barrierAfterCopies());
    append(body, branch(less(first + tile, end), fetch(following)));
    append(body, inside(depth + 1, wholeTileAt(first), half));
    body.emplace_back(Assign{half, number(1) - half});
    block.emplace_back(For{first, range.begin, end, tile, std::move(body)});

    Ranges rest = ranges;
    rest[axis] = {.begin = end, .end = range.end, .isShortTile = true};
    Block last = joined(fetch(rest), commit(rest, half));
    last.push_back(barrierAfterCopies());
    append(last, inside(depth + 1, rest, half));
    append(block, branch(less(end, range.end), std::move(last)));
    block.push_back(barrier()); // An enclosing loop starts with the first half again.
    return block;
  }

  Tiling tiling_;
  const Schedule& schedule_;
  std::vector<ScheduledLoop> loops_;
  std::size_t accumulatorDepth_;
  std::vector<Panel> panels_;
  Accumulators accumulators_;
  Bins bins_{tiling_};
  Progress progress_;
};

} // namespace

Kernel lower(const Form& form, const Schedule& schedule, const Machine& machine) {
  verify(schedule, form, machine);
  return Lowering(withLoopsInLanes(form, schedule), schedule, machine).run();
}

} // namespace mdh::codegen
