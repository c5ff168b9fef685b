#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/interior.h"
#include "codegen/schedule/parallel_loops.h"

#include <algorithm>
#include <numeric>

namespace mdh::codegen {
namespace {

using Axes = std::vector<std::size_t>;

constexpr std::int64_t mostRegisters = 12, mostItems = 64, mostLocalElements = 2048, mostLocalBins = 256;

class Sampler {
public:
  Sampler(const Form& form, const Machine& machine, Role role, std::mt19937_64& random)
      : form_(form), machine_(machine), role_(role), random_(random), builder_(form, "random") {}

  Schedule draw() {
    if (machine_.hasLanes && role_ == Role::Main && form_.scatters.empty() && !form_.isOrdered() &&
        form_.constraints.empty() && !form_.dimensionsWhere(false).empty() && interiorOf(form_).hasBorders && !oneIn(4))
      return drawRowWalk();
    const bool hasLoopLanes = machine_.hasLanes && form_.scatters.empty() && !form_.isOrdered() &&
                              !parallelLoopsIn(form_.body.block, form_).empty() && !oneIn(4);
    drawAxes();
    if (!form_.scatters.empty())
      drawBinning();
    drawRegisters();
    if (machine_.hasItems)
      drawItems();
    if (hasLoopLanes)
      builder_.schedule.loopLanes = builder_.parameter(Binding::Macro, "LANES", "", number(2 << below(4)), "lanes");
    else if (const Axes wide = axesSideBySide(); machine_.hasLanes && !wide.empty() && !oneIn(5))
      builder_.lanes(wide[below(std::ssize(wide))]);
    drawSequentialLoops();
    for (ScheduledLoop& loop : builder_.schedule.loops)
      if (loop.layer == Layer::Registers && !machine_.hasItems && isReduced(loop.axis) &&
          !builder_.schedule.find(loop.axis, Layer::Tiles))
        loop.isSpread = oneIn(2);
    for (std::size_t axis : shuffled(axes_))
      drawGroups(axis);
    if (machine_.hasLanes && oneIn(3))
      stream();
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand)
      if (oneIn(2))
        builder_.cacheInRegisters(operand, !oneIn(4));
    builder_.schedule.doubleBuffered = oneIn(2);
    builder_.schedule.prefetches = !machine_.hasItems && oneIn(3);
    if (oneIn(4))
      builder_.addByFma(number(below(2)));
    // By draws that were made already, so that recorded seeds keep their schedules otherwise.
    if (builder_.schedule.doubleBuffered && canShrink(form_, machine_))
      shrinkIfSmall();
    if (builder_.schedule.prefetches)
      builder_.schedule.lanesAhead = number(64);
    return builder_.finish();
  }

private:
  // Not the standard distributions, whose results differ between libraries.
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  bool oneIn(std::int64_t odds) { return below(odds) == 0; }
  Axes shuffled(Axes values) {
    for (std::int64_t at = 1; at < std::ssize(values); ++at)
      std::swap(values[at], values[below(at + 1)]);
    return values;
  }

  bool isReduced(std::size_t axis) const { return builder_.schedule.axes[axis].reduced; }
  bool mayCut(std::size_t axis) const { return role_ == Role::Main || !isReduced(axis); }

  /// Each size is compiled, which takes PoCL minutes for a large tile.
  void shrinkIfSmall() {
    Schedule& schedule = builder_.schedule;
    if (defaultValue(schedule.totalOf(Layer::Registers), schedule, vectorWidths.back()) > 6 || reducedAxes().size() > 1)
      return;
    for (ScheduledLoop& loop : schedule.loops)
      loop.shrinks = loop.layer == Layer::Registers && !isReduced(loop.axis);
  }

  const Binning& binning() const { return builder_.schedule.binning; }
  Axes reducedAxes() const {
    Axes reduced = axes_;
    std::erase_if(reduced, [&](std::size_t axis) { return !isReduced(axis); });
    return reduced;
  }
  bool isInnerOrdered(std::size_t axis) const {
    return form_.isOrdered() && isReduced(axis) && axis != reducedAxes().front();
  }

  Axes axesSideBySide() const { return codegen::axesSideBySide(builder_.schedule, form_); }

  void stream() {
    builder_.bypassCaches(number(1));
    builder_.prefetch(Binding::Macro, number(100));
  }

  Schedule drawRowWalk() {
    for (std::size_t dimension : shuffled(form_.dimensionsWhere(false))) {
      axes_.push_back(builder_.axis({dimension}));
      builder_.registers(axes_.back(), number(1 + below(2)));
    }
    builder_.lanes(axes_.back());
    for (std::size_t axis : shuffled(axes_))
      if (oneIn(2))
        builder_.tiles(axis, number(1 + below(4)), Binding::Argument);
    for (std::size_t axis : axes_)
      builder_.steps(axis);
    for (std::size_t dimension : shuffled(form_.dimensionsWhere(true)))
      builder_.steps(builder_.axis({dimension}), 1 + below(2));
    for (std::size_t axis : shuffled(axes_))
      builder_.groups(axis, number(1 + below(4)));
    if (oneIn(2))
      stream();
    builder_.schedule.walksRows = true;
    return builder_.finish();
  }

  void drawBinning() {
    using enum Binning::Method;
    const std::vector<Binning::Method> methods = binMethodsFor(form_, machine_);
    const Binning::Method method = methods[below(std::ssize(methods))];
    const bool fitsLocal = std::ranges::all_of(form_.scatters, [](const Scatter& scatter) {
      return asInteger(scatter.bins.extent).value_or(mostLocalBins + 1) <= mostLocalBins;
    });
    Binning::Home home = Binning::Home::Target;
    if (!oneIn(3) && (method != Atomic || fitsLocal))
      home = method == Atomic ? Binning::Home::Local : Binning::Home::Scratch;
    builder_.bin(home, method, method == Atomic ? mostLocalBins : 1 + below(9));
    if (!form_.scansBins() && oneIn(2))
      builder_.binRanges(number(1 + below(3)));
  }

  void drawGroups(std::size_t axis) {
    if (!form_.scatters.empty() && binning().method != Binning::Method::Atomic &&
        isReduced(axis) != (binning().home == Binning::Home::Scratch))
      return;
    if (isInnerOrdered(axis))
      return;
    if (!isReduced(axis) && !builder_.schedule.find(axis, Layer::Tiles) && oneIn(3))
      builder_.groupForEachStep(axis);
    else if (mayCut(axis) && !oneIn(3))
      builder_.groups(axis, number(1 + below(4)));
  }

  void drawAxes() {
    for (bool reduced : {false, true}) {
      std::vector<std::size_t> fused;
      const std::vector<std::size_t> dimensions =
          reduced && form_.isOrdered() ? form_.dimensionsWhere(reduced) : shuffled(form_.dimensionsWhere(reduced));
      for (std::size_t dimension : dimensions) {
        fused.push_back(dimension);
        if (dimension == dimensions.back() || !oneIn(3))
          axes_.push_back(builder_.axis(std::exchange(fused, {})));
      }
    }
  }

  /// Each reduced axis with a step longer than one doubles the code, so at most two have one.
  bool mayWiden(std::size_t axis) const {
    auto isWide = [&](std::size_t each) { return isReduced(each) && !isNumber(builder_.schedule.stepOf(each), 1); };
    return !isReduced(axis) || isWide(axis) || std::ranges::count_if(axes_, isWide) < 2;
  }

  void drawRegisters() {
    std::int64_t total = 1;
    for (std::size_t axis : shuffled(axes_)) {
      const std::int64_t count = 1 + below(4);
      const bool takesNone = (isReduced(axis) && form_.isOrdered()) || binning().method == Binning::Method::Listed;
      if (oneIn(3) || takesNone || total * count > mostRegisters || !mayWiden(axis))
        continue;
      total *= count;
      builder_.registers(axis, number(count), count % 2 == 0 && oneIn(2) ? 2 : 1);
    }
  }

  void drawItems() {
    builder_.schedule.shuffles = machine_.hasShuffles && !axesSideBySide().empty() && oneIn(2);
    std::int64_t total = 1;
    const Axes order = shuffled(axesSideBySide());
    for (std::size_t axis : order) {
      std::int64_t count = oneIn(6) ? 19 : 1 + below(5);
      if (builder_.schedule.shuffles)
        count = axis == order.back() ? warpSize / total : std::min(warpSize / total, std::int64_t{1} << below(4));
      else if (oneIn(4) || total * count > mostItems || !mayWiden(axis))
        continue;
      total *= count;
      builder_.items(axis, count);
    }
    for (std::size_t axis : shuffled(axesSideBySide()))
      if (oneIn(3) && total * 2 <= mostItems && mayWiden(axis)) {
        total *= 2;
        builder_.warps(axis, 2);
      }
  }

  void drawSequentialLoops() {
    Axes turns; // An axis's first turn is its tiles if it has any, and its last its steps.
    std::vector<int> left(axes_.size());
    for (std::size_t axis : axes_) {
      left[axis] = !isReduced(axis) + (mayCut(axis) && !isInnerOrdered(axis) && !oneIn(isReduced(axis) ? 4 : 2));
      turns.insert(turns.end(), left[axis], axis);
    }
    turns = shuffled(turns);
    if (oneIn(2))
      moveToBackIf(turns, [&](std::size_t axis) { return isReduced(axis); });
    for (std::size_t axis : turns) {
      if (--left[axis] == 0 && !isReduced(axis))
        builder_.steps(axis);
      else
        builder_.tiles(axis, number(1 + below(4)), machine_.hasItems || oneIn(3) ? Binding::Macro : Binding::Argument);
      drawStagings();
    }
    bool mayUnroll = true;
    if (form_.isOrdered()) {
      for (std::size_t axis : reducedAxes())
        builder_.steps(axis, axis == reducedAxes().back() ? 1 + below(3) : 1);
      return;
    }
    for (std::size_t axis : shuffled(axes_))
      if (isReduced(axis))
        builder_.steps(axis, mayWiden(axis) && std::exchange(mayUnroll, false) ? 1 + below(3) : 1);
  }

  std::int64_t mostPositions(std::size_t axis) const {
    return 4 * defaultValue(builder_.schedule.stepOf(axis), builder_.schedule, vectorWidths.back());
  }

  void drawStagings() {
    const Schedule& schedule = builder_.schedule;
    const std::vector<ScheduledLoop> outside = schedule.sequentialLoops();
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand) {
      const Axes used = axesUsedBy(form_.body.operands[operand].value, schedule, form_);
      auto isBounded = [&](std::size_t axis) { return std::ranges::count(outside, axis, &ScheduledLoop::axis) > 0; };
      if (used.empty() || !std::ranges::all_of(used, isBounded) || oneIn(2) ||
          std::ranges::count(schedule.stagings, operand, &Staging::operand) > 0)
        continue;
      std::int64_t elements = 2; // Covers the padding.
      for (std::size_t axis : used)
        elements *= schedule.find(axis, Layer::Tiles) ? mostPositions(axis) : mostPositions(axis) / 4;
      if (localElements_ + elements > mostLocalElements * (machine_.hasItems ? 1 : 8) / 2)
        continue;
      localElements_ += elements;
      const std::size_t source = sourceAxisOf(form_.body.operands[operand], schedule, form_);
      std::int64_t run = 1;
      if (machine_.hasItems)
        run = std::gcd(defaultValue(isReduced(source) ? schedule.tileOf(source) : schedule.stepOf(source), schedule, 0),
                       std::int64_t{1} << below(3));
      builder_.stage(operand, used[below(std::ssize(used))], below(2), run, !oneIn(6));
    }
  }

  const Form& form_;
  const Machine& machine_;
  Role role_;
  std::mt19937_64& random_;
  ScheduleBuilder builder_;
  Axes axes_;
  std::int64_t localElements_ = 0;
};

} // namespace

Schedule randomSchedule(const Form& form, const Machine& machine, Role role, std::mt19937_64& random) {
  return Sampler(form, machine, role, random).draw();
}

} // namespace mdh::codegen
