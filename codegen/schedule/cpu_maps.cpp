#include "codegen/schedule/cpu_maps.h"

#include "codegen/lower/jam.h"
#include "codegen/schedule/coalescing.h"
#include "codegen/schedule/cpu_family.h"
#include "codegen/schedule/interior.h"
#include "codegen/schedule/parallel_loops.h"
#include "ir/polynomial.h"

namespace mdh::codegen {
namespace {

using namespace ir;

constexpr std::int64_t mostTaps = 512, mostUnrolledTaps = 11;
constexpr std::size_t mostPanels = 3;
/// A transposed tile. Its rows are an odd number of lines long, and so fall into different cache sets.
constexpr std::int64_t mostTransposedRows = 256, runBytes = 576;
constexpr std::int64_t prefetchedBytes = 1024;
constexpr std::int64_t streamedRowBytes =
    4096; ///< In shorter rows the lines at their ends cost more than the rest gain.

class CpuMaps : CpuFamily {
public:
  explicit CpuMaps(const Form& form)
      : CpuFamily(form, Role::Main),
        accesses_(accessesOf(joined(form.body.inlined(), form.finish.inlined()), form.dimensions)) {}

  std::optional<Schedule> stencil(std::size_t lanes) const {
    const Interior interior = interiorOf(form_);
    if (!form_.constraints.empty() || form_.isOrdered() ||
        (!interior.hasBorders && (!hasSmallWindow() || waitsInLoop(form_.body.block))))
      return std::nullopt;
    ScheduleBuilder builder(form_, "interior");
    const Dimensions outer = without(profile_.concatenated, lanes);
    const Axes rows = axesFor(builder, outer);
    const std::size_t inner = builder.axis({lanes});
    // Neighbours along the outermost axis lie farthest apart, so it is they that the registers should share.
    const auto shared =
        std::ranges::find_if(outer, [&](std::size_t each) { return overlapsAlong(interior.body, each); });
    const bool sharesRows = shared != outer.end() && profile_.operations <= 2 * heavyFunction;
    const bool hasWindow = !profile_.reduced.empty();
    if (shared == outer.end() && !interior.hasBorders && !hasWindow)
      coalesce(builder, form_, joined(rows, {inner}));
    if (sharesRows)
      builder.registers(rows[shared - outer.begin()], number(hasWindow ? fitted(4) : 2));
    builder.registers(inner, !sharesRows ? number(fitted(4)) : byWidth(2, 2, hasWindow ? 2 : 1));
    builder.lanes(inner);

    Axes sharedOut = rows;
    const Expr rowBytes = builder.extent(inner) * number(builder.schedule.laneBytes);
    if (shared != outer.end() && *shared != outer.back()) { // The slices of a few planes stay in the cache.
      builder.tiles(rows.back(), maxOf(deviceFacts().cacheBytes / (rowBytes * number(16)), number(8)),
                    Binding::Argument);
      std::swap(sharedOut[shared - outer.begin()], sharedOut.back());
    }
    for (std::size_t axis : joined(rows, {inner}))
      builder.steps(axis);
    addWindow(builder, sharesRows ? std::optional(*shared) : std::nullopt, interior.body);
    builder.spreadGroups(joined(sharedOut, {inner}), groupsFor(operations()));
    builder.schedule.walksRows = true;
    const Expr bytes = form_.pointsWhere(false) * number(builder.schedule.laneBytes);
    builder.prefetch(Binding::Argument, select(less(deviceFacts().cacheBytes, bytes),
                                               number(prefetchedBytes / builder.schedule.laneBytes), number(0)));
    stream(builder, bytes, rowBytes);
    return builder.finish();
  }

  /// A tile of the input is transposed into local memory, from where the output is written in long runs.
  std::optional<Schedule> transposing(std::size_t lanes) const {
    const std::optional<std::size_t> source = transposedWith(lanes);
    if (!source || !profile_.reduced.empty())
      return std::nullopt;
    ScheduleBuilder builder(form_, "transposing");
    const Axes outer = axesFor(builder, without(without(profile_.concatenated, lanes), *source));
    const std::size_t across = builder.axis({*source}), inner = builder.axis({lanes});
    builder.lanes(inner);
    for (std::size_t axis : outer)
      builder.steps(axis);
    const Expr bytes = form_.pointsWhere(false) * number(builder.schedule.laneBytes);
    std::vector<std::size_t> staged;
    for (std::size_t at = 0; at < form_.body.operands.size() && staged.size() < mostPanels; ++at)
      if (const Expr& value = form_.body.operands[at].value;
          value.as<Load>() && isTransposed(accessOf(value, form_.dimensions), lanes, *source))
        staged.push_back(at);
    const Expr room = minOf(deviceFacts().cacheBytes, deviceFacts().localBytes) /
                      number(3 * runBytes * std::max<std::int64_t>(1, std::ssize(staged)));
    const Expr rows = clamp(room / number(16) * number(16), number(1), number(mostTransposedRows));
    builder.tiles(across, minOf(rows, builder.extent(across)), Binding::Argument);
    builder.tiles(inner, minOf(number(runBytes) / deviceFacts().vectorBytes, builder.stepCount(inner)),
                  Binding::Argument);
    for (std::size_t operand : staged)
      builder.stage(operand, inner);
    builder.steps(across);
    builder.steps(inner);
    builder.spreadGroups(joined(outer, {across, inner}), threadsFor(operations() * number(4), deviceFacts().workers));
    stream(builder, bytes, builder.extent(inner) * number(builder.schedule.laneBytes));
    return builder.finish();
  }

  std::optional<Schedule> loopsInLanes() const {
    const std::vector<const For*> loops = parallelLoopsIn(form_.body.block, form_);
    if (loops.empty() || form_.isOrdered() || suitsLanes(loops))
      return std::nullopt;
    ScheduleBuilder builder(form_, "along_loops");
    const Axes concatenated = axesFor(builder, profile_.concatenated), reduced = axesFor(builder, profile_.reduced);
    for (std::size_t axis : joined(concatenated, reduced))
      builder.steps(axis);
    // Gathered lanes are loaded one by one, so wider vectors would only leave more of a short loop's lanes idle.
    const bool gathers =
        std::ranges::all_of(loops, [&](const For* loop) { return parallelLoopOf(*loop, form_)->gathers; });
    const Expr native = deviceFacts().vectorBytes / number(builder.schedule.laneBytes);
    builder.schedule.loopLanes =
        builder.parameter(Binding::Macro, "LANES", "", gathers ? minOf(native, number(4)) : native,
                          "vector lanes along the function's loops");
    Expr length = number(typicalTrips);
    for (const For* loop : loops)
      if (const Expr trips = loop->end - loop->begin; isUniform(trips))
        length = isNumber(length, typicalTrips) ? maxOf(trips, number(1)) : maxOf(length, trips);
    const Expr parts = splitReduction(builder, concatenated, reduced, mostParts / 2);
    builder.spreadGroups(concatenated, divideUp(groupsFor(operations() / number(typicalTrips) * length), parts));
    const Expr rowBytes = length * number(builder.schedule.laneBytes), bytes = form_.pointsWhere(false) * rowBytes;
    if (reduced.empty()) {
      builder.prefetch(
          Binding::Argument,
          select(both(less(deviceFacts().cacheBytes, bytes), less(rowBytes * number(8), deviceFacts().cacheBytes)),
                 divideUp(number(prefetchedBytes), rowBytes), number(0)),
          "rows");
      stream(builder, bytes, rowBytes);
    }
    return builder.finish();
  }

private:
  static constexpr std::int64_t typicalTrips = 64; ///< As `operationsIn` counts a loop.

  static Expr groupsFor(const Expr& operations) {
    const Expr crew = threadsFor(operations, deviceFacts().workers);
    return select(less(number(1), crew), crew * number(4), number(1));
  }

  static bool isTransposed(const Access& access, std::size_t lanes, std::size_t source) {
    return access.moves(lanes) && !access.isUnit(lanes) && access.isUnit(source);
  }

  /// A concatenated dimension along which some access is contiguous that is strided along the lanes.
  std::optional<std::size_t> transposedWith(std::size_t lanes) const {
    for (const Access& access : profile_.accesses)
      for (std::size_t dimension : without(profile_.concatenated, lanes))
        if (isTransposed(access, lanes, dimension))
          return dimension;
    return std::nullopt;
  }

  bool isUniform(const Expr& expr) const {
    VarSet varying = declaredIn(form_.body.block);
    for (const Dimension& dimension : form_.dimensions)
      varying.insert(dimension.index);
    for (const Operand& operand : form_.body.operands)
      varying.insert(operand.var);
    return isSpeculatable(expr) && !usesAny(expr, varying);
  }

  /// Whether lanes on a dimension would find these loops' elements side by side too, or all the same.
  bool suitsLanes(const std::vector<const For*>& loops) const {
    if (!profile_.contiguous)
      return false;
    const std::size_t dimension = *profile_.contiguous;
    return std::ranges::all_of(loops, [&](const For* loop) {
      return isUniform(loop->end - loop->begin) &&
             std::ranges::all_of(accessesOf(loop->body, form_.dimensions), [&](const Access& access) {
               return access.isUnit(dimension) || !access.moves(dimension);
             });
    });
  }

  bool hasSmallWindow() const { return asInteger(form_.pointsWhere(true)).value_or(mostTaps + 1) <= mostTaps; }

  /// The reduced dimension that slides with this one, as `y` does with `i` in `a[i + y][j]`.
  std::optional<std::size_t> tapOf(const Block& body, std::size_t dimension) const {
    std::optional<std::size_t> tap;
    forEachNode(body, [&](const Expr& node) {
      for (const Expr& subscript : node.as<Load>() ? node.operands() : Values())
        for (std::size_t reduced : profile_.reduced)
          if (uses(subscript, form_.dimensions[dimension].index) && uses(subscript, form_.dimensions[reduced].index))
            tap = reduced;
    });
    return tap;
  }

  /// Whether neighbouring points along the dimension read some of the same elements.
  bool overlapsAlong(const Block& body, std::size_t dimension) const {
    const Var& index = form_.dimensions[dimension].index;
    const VarSet counters = declaredIn(body);
    std::unordered_map<Buffer, Expr> seen;
    bool overlaps = tapOf(body, dimension).has_value();
    forEachNode(body, [&](const Expr& node) {
      for (const Expr& subscript : node.as<Load>() ? node.operands() : Values())
        if (uses(subscript, index) && !readsMemory(subscript))
          overlaps |= usesAny(subscript, counters) ||
                      !(Polynomial(seen.try_emplace(node.as<Load>()->buffer, subscript).first->second) ==
                        Polynomial(subscript));
    });
    return overlaps;
  }

  /// The taps that slide over the register tile's rows come last, so that few loads wait for their next use.
  void addWindow(ScheduleBuilder& builder, std::optional<std::size_t> rows, const Block& body) const {
    Dimensions window = profile_.reduced;
    if (const std::optional<std::size_t> tap = rows ? tapOf(body, *rows) : std::nullopt)
      moveToBack(window, *tap);
    for (std::size_t dimension : window) {
      const std::size_t axis = builder.axis({dimension});
      const std::int64_t taps = asInteger(builder.extent(axis)).value_or(0);
      const bool unrolls =
          dimension == window.back() && taps > 0 && taps <= mostUnrolledTaps && profile_.operations <= heavyFunction;
      builder.schedule.loops.push_back({axis, Layer::Steps, number(unrolls ? taps : 1)});
    }
  }

  /// Only where there is one output, and the nest does not read it.
  void stream(ScheduleBuilder& builder, const Expr& bytes, const Expr& rowBytes) const {
    const auto output = std::ranges::find_if(accesses_, &Access::isStore);
    if (output == accesses_.end() || std::ranges::any_of(accesses_, [&](const Access& other) {
          return other.isStore != (other.buffer == output->buffer);
        }))
      return;
    const Expr pays = both(lessEqual(number(streamedBytes), bytes), lessEqual(number(streamedRowBytes), rowBytes));
    builder.bypassCaches(cast(Scalar::Index, pays));
  }

  std::vector<Access> accesses_; ///< All accesses, with those of `finish`.
};

} // namespace

std::optional<Schedule> cpuStencilSchedule(const Form& form, std::size_t lanes) { return CpuMaps(form).stencil(lanes); }

std::optional<Schedule> cpuTransposingSchedule(const Form& form, std::size_t lanes) {
  return CpuMaps(form).transposing(lanes);
}

std::optional<Schedule> cpuLoopSchedule(const Form& form) { return CpuMaps(form).loopsInLanes(); }

} // namespace mdh::codegen
