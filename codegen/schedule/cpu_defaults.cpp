// Default schedules for CPUs: which family a hom belongs to, and those of the homs that are no outer products.
#include "codegen/lower/jam.h"
#include "codegen/lower/vectorize.h"
#include "codegen/schedule/cpu_family.h"
#include "codegen/schedule/cpu_maps.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

constexpr std::int64_t streamedRows = 8; ///< Rows a power of two apart share a cache set, which may have eight ways.
constexpr std::int64_t orderedRun = 72; ///< No power of two, so that the lanes' streams fall into different cache sets.

class CpuDefaults : CpuFamily {
public:
  using CpuFamily::CpuFamily;

  std::vector<Schedule> variants() const {
    if (const auto schedule = role_ == Role::Main ? cpuLoopSchedule(form_) : std::nullopt)
      return {*schedule};
    ir::VarSet indices;
    if (profile_.contiguous)
      indices.insert(form_.dimensions[*profile_.contiguous].index);
    for (const Reduction& reduction : form_.reductions)
      indices.insert(reduction.components.begin(), reduction.components.end());
    if (!profile_.contiguous || role_ == Role::Recomposition || !canVectorize(form_.bodyWithOperators(), indices))
      return {scalar()};
    if (const auto& product = profile_.sharedWeights ? profile_.sharedWeights : profile_.outerProduct)
      return cpuProductSchedules(form_, *product);
    if (form_.dimensions[*profile_.contiguous].reduced)
      return joined(role_ == Role::Main ? cpuShortRowSchedules(form_) : std::vector<Schedule>(),
                    {alongRows(form_.isOrdered() ? profile_.reduced.back() : *profile_.contiguous)});
    for (const auto scheduleOf : {cpuTransposingSchedule, cpuStencilSchedule})
      if (const auto schedule = role_ == Role::Main ? scheduleOf(form_, *profile_.contiguous) : std::nullopt)
        return {*schedule};
    return {acrossRows(*profile_.contiguous)};
  }

private:
  /// One point at a time, for functions whose lanes would go separate ways.
  Schedule scalar() const {
    ScheduleBuilder builder(form_, "scalar");
    const Axes concatenated = axesFor(builder, profile_.concatenated), reduced = axesFor(builder, profile_.reduced);
    for (std::size_t axis : joined(concatenated, reduced))
      builder.steps(axis);
    const Expr parts = splitReduction(builder, concatenated, reduced, mostParts / 2);
    builder.spreadGroups(concatenated, divideUp(groupsForBalance(), parts));
    return builder.finish();
  }

  /// Only one stream of stores may bypass the caches: the half-written lines of several evict each other.
  void streamScan(ScheduleBuilder& builder, std::size_t lanes, const Expr& parts) const {
    // Parts run in turns of one for each thread. Fetching the next turn's part overlaps its reads with these writes.
    const Expr nextTurn = form_.pointsWhere(true) / parts * deviceFacts().workers;
    builder.prefetch(Binding::Argument, select(less(number(1), parts), nextTurn, number(512)));
    const auto output = std::ranges::find_if(profile_.accesses, &Access::isStore);
    if (std::ranges::count_if(profile_.accesses, &Access::isStore) != 1 || !output->isUnit(lanes) ||
        std::ranges::count(profile_.accesses, output->buffer, &Access::buffer) != 1)
      return;
    const Expr bytes = form_.points() * number(sizeOf(output->buffer->element.scalar));
    const Expr pays =
        both(lessEqual(number(streamedBytes), bytes), lessEqual(number(1024), form_.dimensions[lanes].extent));
    builder.bypassCaches(cast(ir::Scalar::Index, pays));
  }

  /// Lanes on a reduced dimension: dot products, and matrix-vector products that share the vector between rows.
  Schedule alongRows(std::size_t lanes) const {
    ScheduleBuilder builder(form_, "along_rows");
    const Axes concatenated = axesFor(builder, profile_.concatenated);
    const Axes reduced = axesFor(builder, joined(without(profile_.reduced, lanes), {lanes}));
    // Eight streams get a third more from memory than four. Rows that share an operand keep registers for it.
    const bool isPlainSum = profile_.accumulators == 1 && profile_.accesses.size() == 1;
    if (!concatenated.empty() && !form_.isOrdered())
      builder.registers(concatenated.back(), number(fitted(isPlainSum ? 8 : 4)));
    if (!form_.isOrdered() && concatenated.empty() && reduced.size() == 1)
      builder.spreadRegisters(reduced.back(), profile_.operations <= lightFunction && profile_.accumulators == 2
                                                  ? 4
                                                  : fitted(isPlainSum ? 8 : 4));
    else if (!form_.isOrdered())
      builder.registers(reduced.back(), number(fitted(concatenated.empty() ? 4 : isPlainSum ? 1 : 2)));
    builder.lanes(reduced.back());
    // A scan's lanes are neighbours, for its stores. Those of a user's reduction take runs, and combine seldom.
    const bool takesRuns = form_.isOrdered() && form_.scanLevels() == 0;
    for (std::size_t axis : joined(concatenated, reduced))
      builder.steps(axis, takesRuns && axis == reduced.back() ? orderedRun : 1);
    const Expr parts = splitReduction(builder, concatenated, reduced, mostParts / 8);
    builder.spreadGroups(concatenated, divideUp(groupsForBalance(), parts));
    if (form_.scanLevels() > 0)
      streamScan(builder, lanes, form_.dimensions.size() == 1 ? parts : number(1));
    return builder.finish();
  }

  /// Whether some input comes in long rows, one for each step of the only reduced dimension.
  bool streamsRows(std::size_t lanes) const {
    return profile_.reduced.size() == 1 && (form_.foldsInPlace || form_.scanLevels() > 0) &&
           form_.constraints.empty() && std::ranges::any_of(profile_.accesses, [&](const Access& access) {
             return access.isUnit(lanes) && access.moves(profile_.reduced.front()) &&
                    !access.isUnit(profile_.reduced.front());
           });
  }

  /// Lanes on a concatenated dimension: sums of columns, large windows, and maps of triangles.
  Schedule acrossRows(std::size_t lanes) const {
    ScheduleBuilder builder(form_, "across_rows");
    const Axes concatenated = axesFor(builder, joined(without(profile_.concatenated, lanes), {lanes}));
    const Axes reduced = axesFor(builder, profile_.reduced);
    const std::size_t inner = concatenated.back();
    const Expr vectors = waitsInLoop(form_.body.block) ? byWidth(2, 2, 3) : number(fitted(reduced.empty() ? 2 : 4));
    if (role_ == Role::Main && streamsRows(lanes) && canShrink(form_, cpuMachine) && !form_.isOrdered() &&
        profile_.operations <= lightFunction && profile_.accumulators == 1) {
      builder.shrinkingRegisters(inner, vectors);
    } else {
      builder.registers(inner, vectors);
    }
    builder.lanes(inner);
    for (std::size_t axis : without(concatenated, inner))
      builder.steps(axis);
    if (streamsRows(lanes))
      builder.tiles(reduced.front(), rowsAtOnce(builder, inner), Binding::Argument);
    for (std::size_t axis : joined({inner}, reduced))
      builder.steps(axis);
    const Expr parts = splitReduction(builder, concatenated, reduced, mostParts / 8);
    builder.spreadGroups(concatenated, divideUp(streamsRows(lanes) ? threads() : groupsForBalance(), parts));
    return builder.finish();
  }

  /// Long rows are streamed a few at a time. Short ones lie close together, so many of them stay in the cache.
  static Expr rowsAtOnce(const ScheduleBuilder& builder, std::size_t columns) {
    return clamp(number(32 << 10) / (builder.extent(columns) * number(builder.schedule.laneBytes)),
                 number(streamedRows), number(panelDepth));
  }
};

} // namespace

Expr threadsFor(const Expr& operations, const Expr& workers) {
  constexpr std::int64_t operationsPerThread = 1 << 16; // About 4 us in vectors, against 1 us to fork and join.
  return clamp(operations / number(operationsPerThread), number(1), workers);
}

Schedule scheduleOfTotals(const Form& totals, Schedule scan) {
  scan.streams = scan.readAhead = {};
  const std::optional<std::size_t> axis = scan.laneAxis();
  if (totals.isOrdered() || !totals.scatters.empty() || !axis || !scan.axes[*axis].reduced ||
      scan.find(*axis, Layer::Tiles))
    return scan;
  const auto lanes = std::ranges::find(scan.loops, Layer::Lanes, &ScheduledLoop::layer);
  scan.loops.insert(lanes, {.axis = *axis, .layer = Layer::Registers, .size = number(4), .isSpread = true});
  return scan;
}

std::vector<Schedule> cpuSchedules(const Form& form, Role role) {
  return form.scatters.empty() ? CpuDefaults(form, role).variants() : cpuScatterSchedules(form);
}

} // namespace mdh::codegen
