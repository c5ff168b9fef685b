// Default schedules for CPUs. The packed one follows Goto and van de Geijn (2008), with two departures: a thread packs
// its own panels, so that threads never wait for each other, and the block of columns is what stays in the
// second-level cache, so that the output is walked along its rows.
#include "codegen/lower/vectorize.h"
#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/profile.h"

#include <algorithm>
#include <ranges>

namespace mdh::codegen {
namespace {

using Axes = std::vector<std::size_t>;

constexpr std::int64_t operationsPerPart = 1 << 16;
constexpr std::int64_t mostParts = 128;
constexpr std::int64_t mostScannedParts = 1024;  ///< More, so that a part is still in the cache for its second pass.
constexpr std::int64_t streamedBytes = 32 << 20; ///< An output this large leaves the caches before anyone reads it.
constexpr std::int64_t panelDepth = 256;         ///< Long enough to hide a register tile's loads and stores.
constexpr std::int64_t streamedRows = 16;        ///< About as many streams as hardware prefetchers follow.
constexpr std::int64_t orderedRun = 72; ///< No power of two, so that the lanes' streams fall into different cache sets.

class CpuDefaults {
public:
  CpuDefaults(const Form& form, Role role) : form_(form), profile_(form), role_(role) {}

  std::vector<Schedule> variants() const {
    ir::VarSet indices;
    if (profile_.contiguous)
      indices.insert(form_.dimensions[*profile_.contiguous].index);
    for (const Reduction& reduction : form_.reductions)
      indices.insert(reduction.components.begin(), reduction.components.end());
    if (!profile_.contiguous || role_ == Role::Recomposition || !canVectorize(form_.bodyWithOperators(), indices))
      return {scalar()};
    if (profile_.outerProduct)
      return outerProductVariants(*profile_.outerProduct);
    if (form_.dimensions[*profile_.contiguous].reduced)
      return {alongRows(form_.isOrdered() ? profile_.reduced.back() : *profile_.contiguous)};
    return {acrossRows(*profile_.contiguous)};
  }

private:
  Expr operations() const { return form_.pointsWhere(false) * form_.pointsWhere(true) * number(profile_.operations); }
  Expr threads() const { return threadsFor(operations(), deviceFacts().workers); }
  /// Several groups for each thread even out unequal points and slow cores.
  Expr groupsForBalance() const {
    return select(less(number(1), threads()), threads() * number(form_.constraints.empty() ? 4 : 16), number(1));
  }

  /// Fewer registers for a function that needs many of its own.
  std::int64_t fitted(std::int64_t registers) const {
    return std::max<std::int64_t>(1, registers / std::max(profile_.registerPressure(), profile_.accumulators));
  }

  static Axes axesFor(ScheduleBuilder& builder, const Dimensions& dimensions) {
    Axes axes;
    for (std::size_t dimension : dimensions)
      axes.push_back(builder.axis({dimension}));
    return axes;
  }

  /// Cuts the reduced axes where there are too few register tiles to keep a large machine busy.
  Expr splitReduction(ScheduleBuilder& builder, const Axes& concatenated, const Axes& reduced,
                      std::int64_t enoughTiles) const {
    if (role_ != Role::Main || reduced.empty())
      return number(1);
    Expr tiles = number(1);
    for (std::size_t axis : concatenated)
      tiles = tiles * builder.stepCount(axis);
    const bool scans = form_.scanLevels() > 0;
    const Expr parts =
        minOf(minOf(operations() / number(operationsPerPart), form_.pointsWhere(true) / number(panelDepth)),
              number(scans ? mostScannedParts : mostParts) / tiles);
    // The parts of a scan cost a second pass. Where they change no bit, they are made only for threads without work.
    const Expr enough = scans && form_.isExact() ? threads() : number(enoughTiles);
    return builder.spreadGroups(reduced, select(less(tiles, enough), parts, number(1)));
  }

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
    builder.schedule.readAhead = builder.parameter(
        Binding::Argument, "AHEAD", "", select(less(number(1), parts), nextTurn, number(512)), "positions prefetched");
    const auto output = std::ranges::find_if(profile_.accesses, &Access::isStore);
    if (std::ranges::count_if(profile_.accesses, &Access::isStore) != 1 || !output->isUnit(lanes) ||
        std::ranges::count(profile_.accesses, output->buffer, &Access::buffer) != 1)
      return;
    const Expr bytes =
        form_.pointsWhere(false) * form_.pointsWhere(true) * number(sizeOf(output->buffer->element.scalar));
    const Expr pays =
        both(lessEqual(number(streamedBytes), bytes), lessEqual(number(1024), form_.dimensions[lanes].extent));
    builder.schedule.streams =
        builder.parameter(Binding::Argument, "BYPASS", "", cast(ir::Scalar::Index, pays), "1: store past the caches");
  }

  /// Lanes on a reduced dimension: dot products, and matrix-vector products that share the vector between rows.
  Schedule alongRows(std::size_t lanes, std::optional<std::size_t> secondTiled = {}) const {
    ScheduleBuilder builder(form_, "along_rows");
    Dimensions outer = profile_.concatenated;
    if (secondTiled)
      outer = joined(without(outer, *secondTiled), {*secondTiled});
    const Axes concatenated = axesFor(builder, outer);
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

  /// A concatenated dimension along which some access is contiguous that is strided along the lanes.
  std::optional<std::size_t> transposedWith(std::size_t lanes) const {
    for (const Access& access : profile_.accesses)
      for (std::size_t dimension : without(profile_.concatenated, lanes))
        if (access.moves(lanes) && !access.isUnit(lanes) && access.isUnit(dimension))
          return dimension;
    return std::nullopt;
  }

  /// Whether some input comes in long rows, one for each step of the only reduced dimension.
  bool streamsRows(std::size_t lanes) const {
    return profile_.reduced.size() == 1 && (form_.foldsInPlace || form_.scanLevels() > 0) &&
           form_.constraints.empty() && std::ranges::any_of(profile_.accesses, [&](const Access& access) {
             return access.isUnit(lanes) && access.moves(profile_.reduced.front()) &&
                    !access.isUnit(profile_.reduced.front());
           });
  }

  /// Lanes on a concatenated dimension: maps, stencils, pooling and sums of columns.
  Schedule acrossRows(std::size_t lanes) const {
    ScheduleBuilder builder(form_, "across_rows");
    const std::optional<std::size_t> transposed = profile_.reduced.empty() ? transposedWith(lanes) : std::nullopt;
    Dimensions outer = without(profile_.concatenated, lanes);
    if (transposed)
      outer = joined(without(outer, *transposed), {*transposed});
    const Axes concatenated = axesFor(builder, joined(outer, {lanes})), reduced = axesFor(builder, profile_.reduced);
    const std::size_t inner = concatenated.back();
    builder.registers(inner, number(fitted(reduced.empty() ? 2 : 4)));
    builder.lanes(inner);
    for (std::size_t axis : std::span(concatenated).first(concatenated.size() - (transposed ? 2 : 1)))
      builder.steps(axis);
    if (transposed) { // Square tiles use each cache line of both sides while it is still there.
      builder.tiles(concatenated.end()[-2], number(64), Binding::Argument);
      builder.tiles(inner, divideUp(number(16), builder.schedule.stepOf(inner)), Binding::Argument);
      builder.steps(concatenated.end()[-2]);
    }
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

  /// The axes of an outer product, with a register tile on the last row axis and the last column axis.
  struct Layout {
    Axes batch, rows, columns, reduced;
  };

  /// A dimension known to be short is fused with its neighbours, or most of the register tile would be edge.
  Axes tiledAxes(ScheduleBuilder& builder, Dimensions dimensions, bool mayFuse) const {
    Dimensions fused;
    std::int64_t points = 1;
    do {
      points *= asInteger(form_.dimensions[dimensions.back()].extent).value_or(panelDepth);
      fused.insert(fused.begin(), dimensions.back());
      dimensions.pop_back();
    } while (mayFuse && !dimensions.empty() && points < 16);
    const Axes axes = axesFor(builder, dimensions);
    return joined(axes, {builder.axis(fused)});
  }

  Layout layOut(ScheduleBuilder& builder, const OuterProduct& product, bool isPacked) const {
    Layout layout{axesFor(builder, product.batch), tiledAxes(builder, product.rows, true),
                  tiledAxes(builder, product.columns, isPacked), axesFor(builder, profile_.reduced)};
    // Twelve accumulators of sixteen registers, or 24 of 32; without FMA, the products need registers too.
    const bool onlyAdds = profile_.onlyAdds && profile_.operations <= lightFunction;
    builder.registers(layout.rows.back(), byWidth(fitted(4), fitted(onlyAdds ? 5 : 6), fitted(6)));
    if (onlyAdds)
      builder.addByFma(byWidth(0, 1, 1));
    builder.registers(layout.columns.back(), profile_.operations > heavyFunction ? number(1) : byWidth(2, 2, 4));
    builder.lanes(layout.columns.back());
    for (std::size_t operand : product.columnOperands)
      builder.cacheInRegisters(operand);
    return layout;
  }

  void reducedSteps(ScheduleBuilder& builder, const Axes& reduced, std::int64_t unroll) const {
    for (std::size_t axis : reduced)
      builder.steps(axis, axis == reduced.back() && profile_.operations <= lightFunction ? unroll : 1);
  }

  /// Equal tiles of at most `limit` steps.
  static Expr evenTiles(const Expr& steps, const Expr& limit) { return divideUp(steps, divideUp(steps, limit)); }

  Schedule packed(const OuterProduct& product) const {
    ScheduleBuilder builder(form_, "packed");
    const auto [batch, rows, columns, reduced] = layOut(builder, product, true);
    const std::size_t lanes = columns.back();
    // A result that cannot be folded into memory pays more for each cut, and so does a short innermost loop.
    const std::int64_t limit = form_.foldsInPlace && reduced.size() == 1 ? panelDepth : 4 * panelDepth;
    std::vector<Expr> depths(builder.schedule.axes.size());
    Expr depth = number(1);
    for (std::size_t axis : std::views::reverse(reduced)) {
      depths[axis] = evenTiles(builder.extent(axis), maxOf(number(limit) / depth, number(1)));
      depth = builder.parameter(Binding::Argument, "DEPTH", builder.schedule.axes[axis].name, depth * depths[axis],
                                "reduced points in a panel, from this axis inwards");
    }
    std::int64_t pointBytes = 0;
    for (std::size_t operand : product.columnOperands)
      pointBytes += sizeOf(form_.body.operands[operand].value.type().scalar);
    const Expr room = minOf(deviceFacts().cacheBytes, deviceFacts().localBytes) / number(2);
    const Expr widest = maxOf(room / (depth * builder.schedule.stepOf(lanes) * number(pointBytes)), number(1));

    // Each block of columns packs its own panels anyway, so blocks are the cheapest thing to share out.
    const Expr crew = builder.parameter(Binding::Argument, "THREADS", "", threads(), "threads worth waking");
    const Expr outer = builder.spreadGroups(joined(batch, {columns.begin(), columns.end() - 1}), crew);
    const Expr needed = divideUp(crew, outer), blocks = divideUp(builder.stepCount(lanes), widest);
    const Expr across = builder.groups(lanes, select(less(blocks, needed), blocks, roundUp(blocks, needed)));
    const Expr made = outer * across;
    const Expr isEven = either(equal(crew, number(1)), both(ir::boolConstant(form_.constraints.empty()),
                                                            either(isMultiple(made, crew), isMultiple(crew, made))));
    builder.spreadGroups(rows, select(isEven, divideUp(crew, made), divideUp(crew * number(4), made)));

    for (std::size_t axis : joined(batch, {columns.begin(), columns.end() - 1}))
      builder.steps(axis);
    builder.tiles(lanes, evenTiles(divideUp(builder.stepCount(lanes), across), widest), Binding::Argument);
    for (std::size_t axis : reduced)
      builder.tiles(axis, depths[axis], Binding::Argument);
    for (std::size_t operand : product.columnOperands)
      if (std::ranges::count(axesUsedBy(form_.body.operands[operand].value, builder.schedule, form_), lanes) > 0)
        builder.stage(operand, lanes);
    for (std::size_t axis : rows)
      builder.steps(axis);
    if (reduced.size() == 1)
      for (std::size_t operand : product.rowOperands) {
        builder.stage(operand, sourceAxisOf(form_.body.operands[operand], builder.schedule, form_));
        if (Staging& staging = builder.schedule.stagings.back(); staging.fastAxis == reduced.front())
          staging.pitch = number(limit);
      }
    builder.steps(lanes);
    reducedSteps(builder, reduced, 4);
    builder.schedule.prefetches = true;
    return builder.finish();
  }

  /// With few rows a packed panel would be read only once or twice.
  Schedule direct(const OuterProduct& product) const {
    ScheduleBuilder builder(form_, "direct");
    const auto [batch, rows, columns, reduced] = layOut(builder, product, false);
    const Axes outer = joined(batch, {columns.begin(), columns.end() - 1});
    builder.schedule.when = hasFewRows(product);
    for (std::size_t axis : outer)
      builder.steps(axis);
    if (form_.foldsInPlace)
      builder.tiles(reduced.front(),
                    evenTiles(builder.extent(reduced.front()), rowsAtOnce(builder, columns.back()) * number(2)),
                    Binding::Argument);
    for (std::size_t axis : joined({columns.back()}, rows))
      builder.steps(axis);
    reducedSteps(builder, reduced, 1);
    const Axes concatenated = joined(joined(batch, columns), rows);
    const Expr parts = splitReduction(builder, concatenated, reduced, mostParts / 8);
    builder.spreadGroups(concatenated, divideUp(threads(), parts));
    return builder.finish();
  }

  Expr hasFewRows(const OuterProduct& product) const {
    Expr rows = number(1);
    for (std::size_t dimension : product.rows)
      rows = rows * form_.dimensions[dimension].extent;
    return lessEqual(rows, number(24));
  }

  std::vector<Schedule> outerProductVariants(const OuterProduct& product) const {
    auto columnsAreContiguousAlong = [&](std::size_t dimension) {
      return std::ranges::all_of(product.columnOperands, [&](std::size_t operand) {
        return accessOf(loadsIn(form_.body.operands[operand].value).front(), form_.dimensions).isUnit(dimension);
      });
    };
    std::vector<Schedule> variants;
    if (profile_.reduced.size() == 1 && columnsAreContiguousAlong(product.columns.back())) {
      variants.push_back(direct(product));
    } else if (profile_.reduced.size() == 1 && columnsAreContiguousAlong(profile_.reduced.front())) {
      variants.push_back(alongRows(profile_.reduced.front(), product.columns.back()));
      variants.back().when =
          less(form_.pointsWhere(false), form_.dimensions[product.columns.back()].extent * number(3));
    }
    if (!variants.empty() && isNumber(variants.back().when, 1))
      return variants;
    std::erase_if(variants, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    variants.push_back(packed(product));
    return variants;
  }

  const Form& form_;
  Profile profile_;
  Role role_;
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
