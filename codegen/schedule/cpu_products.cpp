// Default schedules for outer products on CPUs. The packed one follows Goto and van de Geijn (2008), with two
// departures: a thread packs its own panels, so that threads never wait for each other, and the block of columns is
// what stays in the second-level cache, so that the output is walked along its rows.
#include "codegen/schedule/coalescing.h"
#include "codegen/schedule/cpu_family.h"
#include "codegen/schedule/product_shape.h"
#include "codegen/schedule/product_sharing.h"

#include <ranges>

namespace mdh::codegen {
namespace {

constexpr std::int64_t fewRows = 24; ///< They would read a packed panel only four times.
constexpr std::int64_t firstCacheBytes = 32 << 10;
constexpr std::int64_t streamedRows = 64;     ///< Of unpacked columns, between two visits of the results.
constexpr std::int64_t fetchOperations = 5;   ///< What a vector from the second-level cache costs.
constexpr std::int64_t foldOperations = 12;   ///< What it costs to combine the lanes of a vector.
constexpr std::int64_t scatterOperations = 6; ///< What it costs to deliver a single lane.
constexpr std::int64_t membersOfComplex = 2;

Expr cacheRoom() { return minOf(deviceFacts().cacheBytes, deviceFacts().localBytes) / number(2); }

/// Equal tiles of at most `limit` steps.
Expr evenTiles(const Expr& steps, const Expr& limit) {
  return select(lessEqual(steps, limit), steps, divideUp(steps, divideUp(steps, limit)));
}

/// Tiles that hold about `room` steps together. The last axes get theirs first.
void fillTiles(ScheduleBuilder& builder, const std::vector<std::size_t>& axes, Expr room) {
  for (std::size_t axis : std::views::reverse(axes))
    room = maxOf(room / builder.tiles(axis, evenTiles(builder.stepCount(axis), room), Binding::Argument), number(1));
}

class CpuProducts : CpuFamily {
public:
  CpuProducts(const Form& form, OuterProduct product)
      : CpuFamily(form, Role::Main), shape_(form, profile_, std::move(product)) {}

  std::vector<Schedule> variants() const {
    std::vector<Schedule> variants;
    if (takesDots() && shape_.lieAlong(shape_.columnOperands, shape_.terms.back()))
      variants.push_back(dots("few_rows", shape_.columns, shape_.rows, shape_.rowOperands));
    if (takesDots() && shape_.lieAlong(shape_.rowOperands, shape_.terms.back()))
      variants.push_back(dots("few_columns", shape_.rows, shape_.columns, shape_.columnOperands));
    const bool fillsLanes = shape_.columns.size() == 1 || !shape_.isShort(shape_.columns.back());
    if (fillsLanes && shape_.lieAlong(shape_.columnOperands, shape_.columns.back()))
      variants.push_back(direct());
    if (fillsLanes && shape_.columns.size() > 1 && !swapsSides())
      variants.push_back(packed(Tile::Stacked));
    variants.push_back(swapsSides() ? CpuProducts(form_, shape_.swapped()).packed(Tile::Packed) : packed(Tile::Packed));
    std::erase_if(variants, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    const auto always = std::ranges::find_if(variants, [](const Schedule& each) { return isNumber(each.when, 1); });
    variants.erase(always + 1, variants.end());
    return variants;
  }

private:
  enum class Tile : std::uint8_t {
    Direct,
    Packed,
    Stacked, ///< The vectors of a row lie along the column axis before the last, which is too short for several.
  };

  /// Only the side that does not slide is worth packing, so it takes the lanes, though the output is strided along it.
  bool swapsSides() const {
    return shape_.slide(shape_.columnOperands) && !shape_.slide(shape_.rowOperands) && !shape_.rowOperands.empty();
  }

  // The register tile: twelve accumulators of sixteen registers, or 24 of 32.

  Expr laneCount() const { return deviceFacts().vectorBytes / number(laneBytesOf(form_)); }
  bool isLight() const { return profile_.operations <= lightFunction; }
  bool onlyAdds() const { return profile_.onlyAdds && isLight(); }
  /// Several results narrow the tile before they shorten it, since the operands of its columns take registers too.
  bool halvesWidth() const { return profile_.accumulators > 1 && profile_.operations <= heavyFunction; }
  Expr tileWidth() const {
    return profile_.operations > heavyFunction ? number(1) : halvesWidth() ? byWidth(1, 1, 2) : byWidth(2, 2, 4);
  }
  Expr tileColumns() const { return tileWidth() * laneCount(); }
  /// Without FMA, the products need registers too.
  Expr tileHeight() const {
    const std::int64_t factor = halvesWidth() ? 2 : 1;
    return byWidth(fitted(4 * factor), fitted((onlyAdds() ? 5 : 6) * factor), fitted(6 * factor));
  }

  /// A dimension known to be short is fused with its neighbours, or most of the register tile would be edge.
  Axes tiledAxes(ScheduleBuilder& builder, Dimensions dimensions, bool mayFuse) const {
    Dimensions fused;
    std::int64_t points = 1;
    do {
      points *= asInteger(form_.dimensions[dimensions.back()].extent).value_or(panelDepth);
      fused.insert(fused.begin(), dimensions.back());
      dimensions.pop_back();
    } while (mayFuse && !dimensions.empty() && points < ProductShape::shortExtent);
    Axes axes = axesFor(builder, dimensions);
    axes.push_back(builder.axis(fused));
    coalesce(builder, form_, axes);
    return axes;
  }

  ProductAxes layOut(ScheduleBuilder& builder, Tile tile) const {
    ProductAxes axes{axesFor(builder, shape_.batch), tiledAxes(builder, shape_.rows, true),
                     tiledAxes(builder, shape_.columns, tile == Tile::Packed), axesFor(builder, shape_.terms)};
    coalesce(builder, form_, axes.terms);
    if (tile == Tile::Packed && shape_.isMatrixProduct()) // Its rows are many, and each size takes time to compile.
      builder.registers(axes.rows.back(), tileHeight());
    else
      builder.shrinkingRegisters(axes.rows.back(), tileHeight());
    if (tile == Tile::Stacked)
      builder.registers(axes.columns.end()[-2], tileWidth());
    builder.shrinkingRegisters(axes.columns.back(), tile == Tile::Stacked ? number(1) : tileWidth());
    builder.lanes(axes.columns.back());
    for (std::size_t operand : shape_.columnOperands)
      builder.cacheInRegisters(operand);
    if (onlyAdds())
      builder.addByFma(byWidth(0, 1, 1));
    builder.schedule.chainsProducts = std::ssize(form_.reductions) == membersOfComplex;
    return axes;
  }

  Expr crewAcrossColumns(ScheduleBuilder& builder, const ProductAxes& axes) const {
    Expr vectors = divideUp(builder.extent(axes.columns.back()), laneCount());
    for (std::size_t axis : joined(axes.batch, without(axes.columns, axes.columns.back())))
      vectors = vectors * builder.extent(axis);
    const Expr rows = form_.pointsOf(shape_.rows), terms = form_.pointsWhere(true);
    const Expr fused = number((profile_.operations + 1) / 2);
    return crewFor(builder, vectors * (rows * terms * fused + (rows + terms) * number(fetchOperations)));
  }

  /// Steps in the order of the output, which is then written as one stream.
  void stepAlongOutput(ScheduleBuilder& builder, Axes axes) const {
    sortBy(axes, [&](std::size_t axis) { return shape_.placeInOutput(builder.schedule.axes[axis].dimensions.back()); });
    for (std::size_t axis : axes)
      builder.steps(axis);
  }

  void stageAll(ScheduleBuilder& builder, const ProductShape::Operands& operands, std::size_t fastAxis) const {
    for (std::size_t operand : operands)
      if (contains(axesUsedBy(form_.body.operands[operand].value, builder.schedule, form_), fastAxis))
        builder.stage(operand, fastAxis);
  }

  // The variants.

  /// A cut of the terms costs more where results are not simply added to whole vectors, and so do nested loops.
  std::int64_t deepestPanel() const {
    return panelDepth * (!form_.foldsInPlace || shape_.terms.size() > 1 ? 4 : shape_.storesVectors() ? 1 : 2);
  }

  Schedule packed(Tile tile) const {
    ScheduleBuilder builder(form_, tile == Tile::Stacked ? "stacked" : "packed");
    if (tile == Tile::Stacked) {
      const std::vector<Expr> extents = coalescedExtents(form_, shape_.columns);
      builder.schedule.when =
          both(lessEqual(extents.back() * number(2), tileColumns()), lessEqual(tileWidth(), extents.end()[-2]));
    }
    const ProductAxes axes = layOut(builder, tile);
    const std::size_t lanes = axes.columns.back();
    std::vector<Expr> depths(builder.schedule.axes.size());
    Expr depth = number(1);
    for (std::size_t axis : std::views::reverse(axes.terms)) {
      depths[axis] = evenTiles(builder.extent(axis), maxOf(number(deepestPanel()) / depth, number(1)));
      depth = builder.parameter(Binding::Argument, "DEPTH", builder.schedule.axes[axis].name, depth * depths[axis],
                                "reduced points in a panel, from this axis inwards");
    }
    const Expr stepBytes = depth * tileColumns() * shape_.bytesOf(shape_.columnOperands);
    const Expr room = builder.parameter(Binding::Argument, "ROOM", "", maxOf(cacheRoom() / stepBytes, number(1)),
                                        "steps of columns that the cache holds");
    // Each block of columns packs its own panels anyway, so it costs nothing to make it a group.
    const Expr parts = axes.rows.size() > 1 ? number(1) : splitTerms(builder, form_.pointsWhere(true));
    const Expr across = shareOut(builder, axes, divideUp(crewAcrossColumns(builder, axes), parts),
                                 divideUp(builder.stepCount(lanes), room), !form_.constraints.empty());

    for (std::size_t axis : axes.batch)
      builder.steps(axis);
    const Expr wide = builder.tiles(lanes, divideUp(builder.stepCount(lanes), across), Binding::Argument);
    fillTiles(builder, without(axes.columns, lanes), maxOf(room / wide, number(1)));
    for (std::size_t axis : axes.terms)
      builder.tiles(axis, depths[axis], Binding::Argument);
    stageAll(builder, shape_.columnOperands, lanes);
    walkRows(builder, axes, depth);
    // A dimension that the last may have taken in stands outermost, where its single trip costs least.
    Axes terms = axes.terms;
    if (terms.size() > 2 && builder.schedule.axes[terms.end()[-2]].extent)
      std::rotate(terms.begin(), terms.end() - 2, terms.end() - 1);
    for (std::size_t axis : terms)
      builder.steps(axis, shape_.isMatrixProduct() && isLight() && !halvesWidth() ? 4 : 1);
    builder.schedule.prefetches = true;
    return builder.finish();
  }

  /// The loops that use one packed block of columns.
  void walkRows(ScheduleBuilder& builder, const ProductAxes& axes, const Expr& depth) const {
    const std::size_t rows = axes.rows.back();
    if (shape_.rowOperands.empty() || shape_.slide(shape_.rowOperands)) {
      // Windows follow each other while the weights that they share are in the first-level cache.
      stepAlongOutput(builder, joined(without(axes.rows, rows), axes.columns));
      builder.steps(rows);
    } else if (!shape_.lieAlong(shape_.rowOperands, shape_.terms.back(), membersOfComplex)) {
      const Expr stepBytes = depth * builder.schedule.stepOf(rows) * shape_.bytesOf(shape_.rowOperands);
      fillTiles(builder, axes.rows, maxOf(cacheRoom() / number(8) / stepBytes, number(1)));
      stageAll(builder, shape_.rowOperands, rows);
      stepAlongOutput(builder, joined(axes.rows, axes.columns));
    } else if (!shape_.isMatrixProduct()) {
      stepAlongOutput(builder, joined(axes.rows, axes.columns));
    } else {
      builder.steps(rows);
      for (std::size_t operand : shape_.rowOperands) {
        builder.stage(operand, axes.terms.front());
        builder.schedule.stagings.back().pitch = number(deepestPanel());
        // Beside a tile of 24 vectors the copy costs more than it saves, unless it converts or computes.
        if (form_.body.operands[operand].value.as<ir::Load>())
          builder.schedule.parameters.back().value = byWidth(1, 1, 0);
      }
      builder.steps(axes.columns.back());
    }
  }

  Expr columnBytes() const {
    return form_.pointsWhere(true) * form_.pointsOf(shape_.columns) * shape_.bytesOf(shape_.columnOperands);
  }

  Expr packingIsWasted() const {
    const Expr terms = form_.pointsWhere(true);
    if (swapsSides()) { // Either some lanes idle, or the results are delivered one by one.
      const Expr extent = form_.dimensions[shape_.columns.back()].extent;
      const Expr padded = maxOf(roundUp(extent, laneCount()), laneCount() * number(3) / number(2));
      return lessEqual(padded * terms, extent * (terms + laneCount() * number(scatterOperations)));
    }
    if (shape_.slide(shape_.columnOperands))
      return ir::boolConstant(true);
    const Expr height = form_.pointsOf(shape_.rows), width = form_.pointsOf(shape_.columns);
    const Expr liesLikePanel = either(lessEqual(columnBytes(), number(firstCacheBytes)),
                                      both(lessEqual(width, tileColumns()), lessEqual(columnBytes(), cacheRoom())));
    const Expr needsParts = both(lessEqual(height * width, number(1024)), lessEqual(number(2 * termsPerPart), terms));
    return both(either(lessEqual(height, number(fewRows)), liesLikePanel), negation(needsParts));
  }

  Schedule direct() const {
    ScheduleBuilder builder(form_, "direct");
    builder.schedule.when = packingIsWasted();
    const ProductAxes axes = layOut(builder, Tile::Direct);
    const std::size_t rows = axes.rows.back(), lanes = axes.columns.back();
    shareOut(builder, axes, crewAcrossColumns(builder, axes), number(1), !form_.constraints.empty());

    stepAlongOutput(builder, joined(joined(axes.batch, without(axes.columns, lanes)), without(axes.rows, rows)));
    // All rows take their turn while a step's columns are in the first-level cache, unless they then come from memory
    // in short pieces.
    const Expr terms = form_.pointsWhere(true);
    const Expr height = form_.pointsOf(shape_.rows), width = form_.pointsOf(shape_.columns);
    const Expr takesAllRows =
        either(either(lessEqual(height, number(fewRows)), lessEqual(width, tileColumns())),
               lessEqual(height * (width + terms) * number(builder.schedule.laneBytes), cacheRoom()));
    builder.tiles(rows, select(takesAllRows, builder.stepCount(rows), number(1)), Binding::Argument);
    if (form_.foldsInPlace && axes.terms.size() == 1) {
      const Expr rowBytes = width * shape_.bytesOf(shape_.columnOperands);
      const Expr isNear = lessEqual(columnBytes(), deviceFacts().cacheBytes * number(16)); // In the last cache.
      const Expr streamed = evenTiles(terms, maxOf(select(isNear, number(2 * streamedRows), number(streamedRows)),
                                                   number(firstCacheBytes / 2) / rowBytes));
      builder.tiles(axes.terms.front(), select(lessEqual(columnBytes(), cacheRoom()), terms, streamed),
                    Binding::Argument);
    }
    for (std::size_t axis : joined({lanes, rows}, axes.terms))
      builder.steps(axis);
    if (axes.terms.size() == 1) {
      const Expr isCached = lessEqual(columnBytes() * form_.pointsOf(shape_.batch), cacheRoom());
      builder.prefetchLanes(select(isCached, number(0), number(256 / builder.schedule.laneBytes)));
    }
    return builder.finish();
  }

  bool takesDots() const {
    return !form_.isOrdered() && shape_.isMatrixProduct() && isLight() && !shape_.isShort(shape_.terms.front()) &&
           form_.constraints.empty();
  }

  /// Lanes on the reduced axis, where one side is too short to fill them. Its operands are packed if they must be.
  Schedule dots(std::string name, const Dimensions& many, const Dimensions& few,
                const ProductShape::Operands& operands) const {
    ScheduleBuilder builder(form_, std::move(name));
    const Axes batch = axesFor(builder, shape_.batch);
    const std::size_t tall = builder.axis(many), flat = builder.axis(few), terms = builder.axis(shape_.terms);
    const Expr height = builder.extent(tall), count = builder.extent(flat), length = builder.extent(terms);
    const bool isPacked = !shape_.lieAlong(operands, shape_.terms.front());
    const Expr vectors = divideUp(length, laneCount());
    const Expr operations = count * (height * (vectors + number(foldOperations)) + length * number(isPacked ? 3 : 0));
    // With the few in one vector, each term waits for the one before.
    builder.schedule.when = both(less(count, laneCount()), less(operations * number(3), height * length * number(4)));

    builder.registers(tall, number(fitted(4)));
    builder.shrinkingRegisters(flat, byWidth(2, 2, 4));
    builder.lanes(terms);
    const Expr parts = splitTerms(builder, length);
    const Expr fetches = height * vectors * number(fetchOperations);
    const Expr crew = crewFor(builder, form_.pointsOf(shape_.batch) * (operations + fetches));
    builder.groups(tall, shareEvenly(builder, batch, divideUp(crew, parts)));
    for (std::size_t axis : batch)
      builder.steps(axis);
    if (isPacked) {
      builder.tiles(flat, builder.stepCount(flat), Binding::Argument);
      builder.tiles(terms, evenTiles(builder.stepCount(terms), number(termsPerPart) / laneCount()), Binding::Argument);
      stageAll(builder, operands, terms);
    }
    for (std::size_t axis : {tall, flat, terms})
      builder.steps(axis);
    return builder.finish();
  }

  ProductShape shape_;
};

} // namespace

std::vector<Schedule> cpuProductSchedules(const Form& form, const OuterProduct& product) {
  return CpuProducts(form, product).variants();
}

} // namespace mdh::codegen
