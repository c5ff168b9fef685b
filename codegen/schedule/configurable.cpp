// The questions follow the rules of `verify`, from the axes down to the groups. A parameter is asked only where it has
// an effect, and its range holds only what the earlier answers leave room for.
#include "codegen/schedule/configurable.h"

#include "codegen/schedule/advisor.h"
#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/matrix_schedules.h"
#include "codegen/schedule/scatters.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace mdh::codegen {
namespace {

using Axes = std::vector<std::size_t>;
using Method = Binning::Method;
using Home = Binning::Home;

// The first of each pair is valid, and the second worth trying.
constexpr std::int64_t mostCpuRegisters = 64, usefulCpuRegisters = 32;
constexpr std::int64_t mostGpuRegisters = 256, usefulGpuRegisters = 128;
constexpr std::int64_t mostUnrolledPoints = 2048, usefulUnrolledPoints = 128;
constexpr std::int64_t mostGroups = std::int64_t{1} << 30, usefulGroupsPerWorker = 32;
constexpr std::int64_t mostCopiedPerItem = 64;   ///< They pass through its registers.
constexpr std::int64_t usefulPartials = 1 << 22; ///< Elements in scratch memory.
constexpr std::int64_t usualSharedDepth = 8;

std::int64_t ceilingOf(std::int64_t value, std::int64_t divisor) { return (value + divisor - 1) / divisor; }

class Configurator {
public:
  Configurator(const Form& form, const Machine& machine, const Situation& situation, std::string name,
               const Chooser& choose)
      : form_(form), machine_(machine), situation_(situation), words_(form), ask_(choose),
        builder_(form, std::move(name)), schedule_(builder_.schedule),
        advisor_(form, machine, situation, schedule_, cuts_), freeLocalBytes_(situation.localBytes) {}

  Schedule run() {
    chooseAxes(advisor_.profile.concatenated, "DIMENSIONS");
    chooseAxes(advisor_.profile.reduced, form_.isOrdered() ? "" : "REDUCED");
    if (!form_.scatters.empty())
      chooseBinning();
    if (machine_.hasLanes)
      chooseLanes();
    if (machine_.hasItems)
      chooseItems();
    chooseRegisters();
    const std::vector<std::size_t> staged = chooseStagedOperands();
    chooseSequentialLoops(staged);
    schedule_.doubleBuffered = machine_.hasItems && !staged.empty() && ask_.flag("DOUBLE_BUFFER", {.promising = {1}});
    for (std::size_t operand : staged)
      chooseStaging(operand);
    chooseDetails();
    chooseGroups();
    return builder_.finish();
  }

private:
  bool isReduced(std::size_t axis) const { return schedule_.axes[axis].reduced; }
  const std::string& wordOf(std::size_t axis) const { return words_.axis(schedule_.axes[axis]); }
  std::string nameOf(std::string_view prefix, std::size_t axis) const { return parameterName(prefix, wordOf(axis)); }
  Axes allAxes() const { return joined(concatenated_, reduced_); }
  Axes axesOf(std::size_t operand) const { return axesUsedBy(form_.body.operands[operand].value, schedule_, form_); }
  bool isInnerOrdered(std::size_t axis) const { return form_.isOrdered() && isReduced(axis) && axis != reduced_[0]; }

  std::vector<std::string> wordsFor(const Axes& axes) const {
    std::vector<std::string> words;
    for (std::size_t axis : axes)
      words.push_back(wordOf(axis));
    return words;
  }

  void chooseAxes(Dimensions dimensions, const std::string& orderName) {
    std::vector<std::string> words;
    for (std::size_t dimension : dimensions)
      words.push_back(words_.dimension(dimension));
    if (!orderName.empty())
      dimensions = ask_.order(orderName, words, dimensions, {.weight = 0.5});
    Dimensions fused;
    std::int64_t extent = 1;
    for (std::size_t dimension : dimensions) {
      fused.push_back(dimension);
      extent *= situation_.extents[dimension];
      if (dimension != dimensions.back() &&
          ask_.flag(parameterName("FUSE", words_.dimension(dimension)), {.weight = 0.25}))
        continue;
      (form_.dimensions[dimension].reduced ? reduced_ : concatenated_)
          .push_back(builder_.axis(std::exchange(fused, {})));
      cuts_.push_back({std::exchange(extent, 1)});
    }
  }

  void chooseBinning() {
    const Method method = ask_.kind("BIN_METHOD", binMethodsFor(form_, machine_), Vocabulary::binMethods);
    const std::int64_t capacity = std::bit_ceil<std::uint64_t>(situation_.bins);
    std::vector homes{Home::Target};
    if (method != Method::Atomic)
      homes.push_back(Home::Scratch);
    else if (std::ssize(form_.scatters) * (capacity * 4 + localAlignment) <= freeLocalBytes_)
      homes.push_back(Home::Local);
    const Home home = ask_.kind("BIN_HOME", homes, Vocabulary::binHomes);
    builder_.bin(home, method,
                 method == Method::Queued ? ask_.number("QUEUE", powersOfTwo(1, 4096), 512, 4096) : capacity);
    if (home == Home::Local) {
      freeLocalBytes_ -= std::ssize(form_.scatters) * (capacity * 4 + localAlignment);
      for (const Scatter& scatter : form_.scatters)
        schedule_.when = both(schedule_.when, lessEqual(scatter.bins.extent, number(capacity)));
    }
    if (!form_.scansBins())
      if (const std::int64_t ranges = ask_.number("RANGES", ladder(2 * situation_.workers), 1, 1 << 16); ranges > 1)
        builder_.binRanges(number(ranges));
  }

  /// Each reduced axis with a step longer than one doubles the code, so at most two have one.
  bool mayWiden(std::size_t axis) const {
    const auto isWide = [&](std::size_t each) { return cuts_[each].step > 1; };
    return !isReduced(axis) || isWide(axis) || std::ranges::count_if(reduced_, isWide) < 2;
  }

  void chooseLanes() {
    Axes axes = axesSideBySide(schedule_, form_);
    std::erase_if(axes, [&](std::size_t axis) { return cuts_[axis].extent == 1; });
    Advice advice{.weight = 0.5};
    for (std::size_t axis : advisor_.contiguousAxes())
      if (contains(axes, axis))
        advice.promising.emplace_back(wordOf(axis));
    const std::size_t chosen =
        ask_.word("VECTOR_AXIS", joined({std::string(Vocabulary::none)}, wordsFor(axes)), 0, advice);
    if (chosen == 0)
      return;
    const std::int64_t native = std::clamp<std::int64_t>(situation_.vectorBytes / schedule_.laneBytes, 2, mostLanes);
    const std::int64_t lanes = ask_.number("LANES", powersOfTwo(2, mostLanes), native, 0, {.weight = 0.25});
    builder_.lanes(axes[chosen - 1]);
    schedule_.parameters.back().value = number(lanes);
    cuts_[axes[chosen - 1]].step = lanes;
  }

  /// What one item needs of local memory for each of its results, if the items of a group work on the same ones.
  std::int64_t sharedBytes() const {
    std::int64_t bytes = 0;
    for (const Reduction& reduction : form_.reductions)
      for (const Var& component : reduction.components)
        bytes += sizeOf(component->type.scalar);
    for (const Scatter& scatter : form_.scatters)
      bytes += std::ssize(updatesIn(form_.body.block, scatter)) * 8 * (1 + std::ssize(scatter.targets));
    return 2 * bytes;
  }

  void chooseItems() {
    std::int64_t most = std::min(situation_.groupItems, freeLocalBytes_ / (2 * sharedBytes() + 1));
    Axes axes;
    std::vector<std::int64_t> items(cuts_.size(), 1), warps = items;
    for (std::size_t axis : axesSideBySide(schedule_, form_)) {
      if (!mayWiden(axis))
        continue;
      const auto count = [&](std::string_view prefix, const Advice& advice) {
        const std::int64_t useful = std::min<std::int64_t>(most, std::bit_ceil<std::uint64_t>(cuts_[axis].steps()));
        const std::int64_t chosen = ask_.number(nameOf(prefix, axis), powersOfTwo(1, useful), 1, useful, advice);
        most /= chosen;
        cuts_[axis].step *= chosen;
        groupItems_ *= chosen;
        return chosen;
      };
      items[axis] = count("ITEMS", advisor_.onItems(axis));
      warps[axis] = count("WARPS", {});
      if (cuts_[axis].step > 1)
        axes.push_back(axis);
    }
    for (std::size_t axis : ask_.order("ITEM_ORDER", wordsFor(axes), axes, {})) {
      if (warps[axis] > 1)
        builder_.warps(axis, warps[axis]);
      if (items[axis] > 1)
        builder_.items(axis, items[axis]);
      sharesResults_ |= isReduced(axis);
    }
    sharesResults_ |= schedule_.binning.method == Method::Listed;
    schedule_.shuffles = machine_.hasShuffles && sharesResults_ &&
                         std::reduce(items.begin(), items.end(), std::int64_t{1}, std::multiplies()) == warpSize &&
                         ask_.flag("SHUFFLES", {.promising = {1}});
  }

  void chooseRegisters() {
    const std::int64_t resultBytes = sharesResults_ ? groupItems_ * sharedBytes() : 0;
    std::int64_t most = machine_.hasItems ? mostGpuRegisters : mostCpuRegisters;
    if (resultBytes > 0)
      most = std::clamp<std::int64_t>((freeLocalBytes_ - 16 * localAlignment) / resultBytes, 1, most);
    const std::int64_t useful = std::min(most, machine_.hasItems ? usefulGpuRegisters : usefulCpuRegisters);
    for (std::size_t axis : allAxes()) {
      if ((isReduced(axis) && form_.isOrdered()) || schedule_.binning.method == Method::Listed || !mayWiden(axis))
        continue;
      const std::int64_t count =
          ask_.number(nameOf("REG", axis), registerCounts(std::min(useful / registers_, cuts_[axis].steps())), 1,
                      std::min(most / registers_, cuts_[axis].steps()), advisor_.onRegisters(axis));
      if (count == 1)
        continue;
      std::vector<std::int64_t> runs = powersOfTwo(1, 8);
      std::erase_if(runs, [&](std::int64_t run) { return count % run != 0; });
      builder_.registers(axis, number(count), machine_.hasItems ? ask_.number(nameOf("RUN", axis), runs, 1, 0) : 1);
      cuts_[axis].step *= count;
      registers_ *= count;
    }
    freeLocalBytes_ -= resultBytes > 0 ? resultBytes * registers_ + 16 * localAlignment : 0;
  }

  std::vector<std::size_t> chooseStagedOperands() {
    std::vector<std::size_t> staged;
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand) {
      const Axes used = axesOf(operand);
      if (used.empty() || std::ranges::any_of(used, [&](std::size_t axis) { return isInnerOrdered(axis); }))
        continue;
      if (ask_.flag(parameterName("STAGE", words_.operand(operand)), advisor_.onStaging(operand)))
        staged.push_back(operand);
    }
    return staged;
  }

  /// A copy needs tiles on the reduced axes that it follows.
  std::int64_t chooseTileSteps(std::size_t axis, const std::vector<std::size_t>& staged) {
    const auto follows = [&](std::size_t operand) { return contains(axesOf(operand), axis); };
    const bool isNeeded = isReduced(axis) && std::ranges::any_of(staged, follows);
    const std::int64_t steps = cuts_[axis].steps();
    std::vector<std::int64_t> options = ladder(machine_.hasItems ? std::min<std::int64_t>(steps, 64) : steps);
    const std::int64_t usual = isNeeded ? std::min(steps, machine_.hasItems ? usualSharedDepth : usualDepth) : 0;
    if (!isNeeded)
      options.insert(options.begin(), 0);
    return ask_.number(nameOf("TILE", axis), options, usual, steps, advisor_.onTile(axis, staged));
  }

  void chooseSequentialLoops(const std::vector<std::size_t>& staged) {
    Axes tiled;
    for (std::size_t axis : allAxes()) {
      if (!isInnerOrdered(axis))
        cuts_[axis].tileSteps = chooseTileSteps(axis, staged);
      if (cuts_[axis].tileSteps > 0)
        tiled.push_back(axis);
    }
    Axes turns = joined(tiled, concatenated_); // An axis's first turn is its tiles, if it has any.
    if (machine_.hasItems)
      moveToBackIf(turns, [&](std::size_t axis) { return isReduced(axis); });
    for (std::size_t axis : ask_.order("LOOPS", wordsFor(turns), turns, {.weight = 3}))
      if (contains(tiled, axis) && !schedule_.find(axis, Layer::Tiles))
        builder_.tiles(axis, number(cuts_[axis].tileSteps), machine_.hasItems ? Binding::Macro : Binding::Argument);
      else
        builder_.steps(axis);
    for (std::size_t axis : reduced_)
      builder_.steps(axis, axis == reduced_.back() && mayWiden(axis) ? chooseUnrolling(axis) : 1);
    for (ScheduledLoop& loop : schedule_.loops)
      if (loop.layer == Layer::Registers && !machine_.hasItems && isReduced(loop.axis) && !contains(tiled, loop.axis))
        loop.isSpread = ask_.flag(nameOf("SPREAD", loop.axis));
  }

  std::int64_t chooseUnrolling(std::size_t axis) {
    const bool takesRuns = form_.hasOrderedReductions() && cuts_[axis].step > 1;
    const std::int64_t useful = takesRuns && !machine_.hasItems ? 256 : usefulUnrolledPoints / registers_;
    const std::int64_t most = std::min(useful, cuts_[axis].steps());
    return ask_.number(nameOf("UNROLL", axis),
                       takesRuns ? ladder(most) : powersOfTwo(1, std::min<std::int64_t>(most, 16)), 1,
                       std::min(mostUnrolledPoints / registers_, cuts_[axis].steps()), advisor_.onUnrolling());
  }

  /// The length of a copy's row along an axis, and the number of such rows side by side.
  std::pair<std::int64_t, std::int64_t> rowsOf(std::size_t axis, std::span<const ScheduledLoop> outside) const {
    const Cut& cut = cuts_[axis];
    if (isReduced(axis))
      return {cut.tileSteps * cut.step, 1};
    const auto isSteps = [&](const ScheduledLoop& loop) { return loop.axis == axis && loop.layer == Layer::Steps; };
    return {cut.step, std::ranges::any_of(outside, isSteps) ? 1 : cut.tileSteps};
  }

  void chooseStaging(std::size_t operand) {
    const std::string& word = words_.operand(operand);
    const Axes used = axesOf(operand);
    const std::size_t source = sourceAxisOf(form_.body.operands[operand], schedule_, form_);
    const std::size_t usual =
        schedule_.laneAxis() && contains(used, *schedule_.laneAxis()) ? *schedule_.laneAxis() : source;
    const std::size_t fastest = used[ask_.word(parameterName("FASTEST", word), wordsFor(used),
                                               std::ranges::find(used, usual) - used.begin(), {.weight = 0.5})];
    const std::int64_t padding = ask_.number(parameterName("PAD", word), {0, 1, 2, 4, 8, 16}, 0, 64, {.weight = 0.25});
    const std::int64_t row = rowsOf(fastest, {}).first;
    // On a CPU the length of such a row is an argument, and a fixed pitch saves an address register for each row.
    const bool hasPitch = !machine_.hasItems && isReduced(fastest);
    const std::int64_t pitch =
        (hasPitch ? static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(row)) : row) + padding;

    const std::vector<ScheduledLoop> loops = schedule_.sequentialLoops();
    std::vector<std::string> places;
    std::vector<std::pair<std::size_t, double>> depthsAndBytes;
    for (std::size_t depth = 1; depth <= loops.size() - reduced_.size(); ++depth) {
      const auto outside = std::span(loops).first(depth);
      auto elements = static_cast<double>(pitch) / static_cast<double>(row);
      for (std::size_t axis : used) {
        const auto [length, count] = rowsOf(axis, outside);
        elements *= static_cast<double>(length * count);
      }
      const double bytes =
          elements * sizeOf(form_.body.operands[operand].value.type().scalar) * (schedule_.doubleBuffered ? 2 : 1) +
          localAlignment;
      const auto isBounded = [&](std::size_t axis) { return std::ranges::count(outside, axis, &ScheduledLoop::axis); };
      if (std::ranges::all_of(used, isBounded) && bytes <= static_cast<double>(freeLocalBytes_) &&
          (!machine_.hasItems || elements <= static_cast<double>(mostCopiedPerItem * groupItems_))) {
        places.push_back(words_.loop(schedule_, loops[depth - 1]));
        depthsAndBytes.emplace_back(depth, bytes);
      }
    }
    if (places.empty()) { // The configuration then says so.
      ask_.word(parameterName("INSIDE", word), {std::string(Vocabulary::none)}, std::nullopt, {});
      return;
    }
    const std::size_t place = ask_.word(parameterName("INSIDE", word), places, 0, {});
    std::vector<std::int64_t> runs = powersOfTwo(1, machine_.hasItems ? 4 : 1);
    std::erase_if(runs, [&](std::int64_t run) { return rowsOf(source, {}).first % run != 0; });
    builder_.stage(operand, fastest, padding, ask_.number(parameterName("COPY", word), runs, 1, 0));
    schedule_.stagings.back().depth = depthsAndBytes[place].first;
    if (hasPitch)
      schedule_.stagings.back().pitch = number(pitch);
    freeLocalBytes_ -= static_cast<std::int64_t>(depthsAndBytes[place].second);
  }

  void chooseDetails() {
    for (std::size_t operand = 0; operand < form_.body.operands.size() && registers_ > 1; ++operand)
      if (ask_.flag(parameterName("CACHE", words_.operand(operand)), advisor_.onCaching(operand)))
        builder_.cacheInRegisters(operand);
    if (!machine_.hasLanes)
      return;
    if (!reduced_.empty()) {
      schedule_.prefetches = ask_.flag("PREFETCH");
      const std::int64_t ahead = ask_.number("AHEAD", {0, 4, 16, 64, 256, 1024, 4096}, 0, mostGroups, {.weight = 0.5});
      if (ahead > 0)
        builder_.prefetch(Binding::Argument, number(ahead));
    }
    chooseProductDetails();
    if (schedule_.laneAxis() && !form_.foldsInPlace && ask_.flag("BYPASS"))
      builder_.bypassCaches(number(1));
    if (schedule_.laneAxis() && advisor_.profile.onlyAdds && !reduced_.empty() && ask_.flag("ADD_BY_FMA"))
      builder_.addByFma(number(1));
  }

  void chooseProductDetails() {
    const std::optional<std::size_t> lanes = schedule_.laneAxis();
    if (!lanes || isReduced(*lanes) || !(advisor_.profile.outerProduct || advisor_.profile.sharedWeights))
      return;
    for (ScheduledLoop& loop : schedule_.loops)
      if (loop.layer == Layer::Registers && !isReduced(loop.axis) && canShrink(form_, machine_) &&
          defaultValue(loop.size, schedule_, situation_.vectorBytes) <= mostShrinkingRegisters)
        loop.shrinks = ask_.flag(nameOf("SHRINK", loop.axis), {.weight = 0.25});
    if (reduced_.size() == 1)
      if (const std::int64_t ahead = ask_.number("LANES_AHEAD", {0, 32, 64, 128, 256}, 0, mostGroups, {.weight = 0.5}))
        builder_.prefetchLanes(number(ahead));
    schedule_.chainsProducts = form_.reductions.size() == 2 && ask_.flag("CHAIN", {.promising = {1}});
  }

  bool mayHaveGroups(std::size_t axis) const {
    const Binning& binning = schedule_.binning;
    return !isInnerOrdered(axis) && (form_.scatters.empty() || binning.method == Method::Atomic ||
                                     isReduced(axis) == (binning.home == Home::Scratch));
  }

  /// Zero stands for one group for each step.
  std::int64_t chooseGroupCount(std::size_t axis, std::int64_t made, std::int64_t parts) {
    const Cut& cut = cuts_[axis];
    if (machine_.hasItems && !isReduced(axis) && cut.tileSteps == 0 && cut.steps() <= mostGroups / made &&
        ask_.number(nameOf("WALK", axis), {0, 1}, 1, 0, {.promising = {0}}) == 0)
      return 0;
    const std::int64_t grains =
        ceilingOf(cut.steps(), machine_.hasItems ? std::max<std::int64_t>(cut.tileSteps, 1) : 1);
    std::int64_t useful = std::min(grains, usefulGroupsPerWorker * situation_.workers / made);
    if (isReduced(axis) && schedule_.binning.method != Method::Atomic) {
      std::int64_t results = std::max<std::int64_t>(1, situation_.bins * registers_);
      for (std::size_t each : form_.scatters.empty() ? concatenated_ : Axes())
        results *= cuts_[each].extent;
      useful = std::min(useful, usefulPartials / results / parts);
    }
    return ask_.number(nameOf("GROUPS", axis), ladder(useful, situation_.workers), 1,
                       std::min(grains, mostGroups / made), advisor_.onGroups(axis, made));
  }

  /// Where the tuned groups kept all threads busy, more threads or more work get more of them. That changes no bit of a
  /// result, as long as the reduced axes keep theirs.
  Expr growthOfGroups(std::int64_t made) const {
    Expr operationsThen = number(advisor_.profile.operations);
    for (const std::int64_t extent : situation_.extents)
      operationsThen = operationsThen * number(extent);
    const Expr then = threadsFor(operationsThen, number(situation_.workers));
    const Expr operations = form_.points() * number(advisor_.profile.operations);
    return machine_.hasItems || made < asInteger(then) ? number(1)
                                                       : divideUp(threadsFor(operations, deviceFacts().workers), then);
  }

  void chooseGroups() {
    std::vector<std::int64_t> counts(cuts_.size(), 1);
    std::int64_t made = 1, parts = 1;
    for (std::size_t axis : allAxes()) {
      if (mayHaveGroups(axis))
        counts[axis] = chooseGroupCount(axis, made, parts);
      made *= counts[axis] == 0 ? cuts_[axis].steps() : counts[axis];
      parts *= isReduced(axis) ? counts[axis] : 1;
    }
    Expr growth = growthOfGroups(made);
    for (std::size_t axis : machine_.hasItems ? allAxes() : joined(reduced_, concatenated_)) {
      if (counts[axis] == 0) {
        builder_.groupForEachStep(axis);
      } else if (isReduced(axis) && counts[axis] > 1) {
        builder_.groups(axis, number(counts[axis]));
      } else if (!isReduced(axis) && mayHaveGroups(axis)) {
        const Expr wanted =
            builder_.parameter(Binding::Argument, "WANTED", wordOf(axis), growth * number(counts[axis]), "");
        const Expr groups = builder_.groups(axis, wanted);
        growth = machine_.hasItems ? growth : divideUp(wanted, groups);
      }
    }
  }

  const Form& form_;
  const Machine& machine_;
  const Situation& situation_;
  Vocabulary words_;
  Questions ask_;
  ScheduleBuilder builder_;
  Schedule& schedule_;
  Axes concatenated_, reduced_;
  std::vector<Cut> cuts_;
  Advisor advisor_;
  std::int64_t freeLocalBytes_, groupItems_ = 1, registers_ = 1;
  bool sharesResults_ = false;
};

} // namespace

Schedule configuredSchedule(const Form& form, const Machine& machine, const Situation& situation, std::string name,
                            const Chooser& choose) {
  if (machine.hasMatrices)
    if (std::optional<Schedule> schedule = configuredMatrixSchedule(form, situation, name, Questions(choose)))
      return std::move(*schedule);
  return Configurator(form, machine, situation, std::move(name), choose).run();
}

} // namespace mdh::codegen
