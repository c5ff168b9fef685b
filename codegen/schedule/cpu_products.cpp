// Default schedules for outer products on CPUs. The packed one follows Goto and van de Geijn (2008), with two
// departures: a thread packs its own panels, so that threads never wait for each other, and the block of columns is
// what stays in the second-level cache, so that the output is walked along its rows.
#include "codegen/schedule/cpu_family.h"

#include <ranges>

namespace mdh::codegen {
namespace {

class CpuProducts : CpuFamily {
public:
  using CpuFamily::CpuFamily;

  std::vector<Schedule> variants() const { return outerProductVariants(*profile_.outerProduct); }

private:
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
      builder.tiles(reduced.front(), evenTiles(builder.extent(reduced.front()), number(32)), Binding::Argument);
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
    }
    if (!variants.empty() && isNumber(variants.back().when, 1))
      return variants;
    std::erase_if(variants, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    variants.push_back(packed(product));
    return variants;
  }
};

} // namespace

std::vector<Schedule> cpuProductSchedules(const Form& form, Role role) { return CpuProducts(form, role).variants(); }

} // namespace mdh::codegen
