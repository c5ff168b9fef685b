// Default schedules for outer products on CPUs. The packed one follows Goto and van de Geijn (2008), with two
// departures: a thread packs its own panels, so that threads never wait for each other, and the block of columns is
// what stays in the second-level cache, so that the output is walked along its rows.
#include "codegen/schedule/coalescing.h"
#include "codegen/schedule/cpu_family.h"
#include "ir/polynomial.h"

#include <ranges>

namespace mdh::codegen {
namespace {

constexpr std::int64_t termsPerPart = 4096;
constexpr std::int64_t shortExtent = 16;

class CpuProducts : CpuFamily {
public:
  CpuProducts(const Form& form, Role role, OuterProduct product) : CpuFamily(form, role), product_(std::move(product)) {
    for (Dimensions* dimensions : {&product_.batch, &product_.rows})
      sortBy(*dimensions, [&](std::size_t dimension) { return placeInOutput(dimension); });
    const std::size_t lanes = product_.columns.back();
    sortBy(product_.columns,
           [&](std::size_t each) { return each == lanes ? std::ssize(form.dimensions) : placeInOutput(each); });
    reduced_ = profile_.reduced;
    if (form.isOrdered())
      return;
    for (const Access& access : profile_.accesses)
      moveToBackIf(reduced_, [&](std::size_t each) { return access.isUnit(each); });
    if (asInteger(coalescedExtents(form, reduced_).back()).value_or(shortExtent) < shortExtent)
      moveToBackIf(reduced_, [&](std::size_t each) { return !isShort(each); });
  }

  std::vector<Schedule> variants() const {
    std::vector<Schedule> variants;
    if (takesDots() && allAreUnit(product_.columnOperands, reduced_.back()))
      variants.push_back(dots("few_rows", product_.columns, product_.rows, product_.rowOperands));
    if (takesDots() && allAreUnit(product_.rowOperands, reduced_.back()))
      variants.push_back(dots("few_columns", product_.rows, product_.columns, product_.columnOperands));
    if (allAreUnit(product_.columnOperands, product_.columns.back()) &&
        (product_.columns.size() == 1 || !isShort(product_.columns.back())))
      variants.push_back(direct());
    if (swapsSides()) {
      const OuterProduct swapped{product_.batch, product_.columns, product_.rows, product_.columnOperands,
                                 product_.rowOperands};
      variants.push_back(CpuProducts(form_, role_, swapped).packed(Tile::Packed));
    } else {
      if (product_.columns.size() > 1 && !isShort(product_.columns.back()))
        variants.push_back(packed(Tile::Stacked));
      variants.push_back(packed(Tile::Packed));
    }
    std::erase_if(variants, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    const auto always = std::ranges::find_if(variants, [](const Schedule& each) { return isNumber(each.when, 1); });
    variants.erase(always + 1, variants.end());
    return variants;
  }

private:
  /// The axes of an outer product, with a register tile on the last row axis and the last column axis.
  struct Layout {
    Axes batch, rows, columns, reduced;
  };

  enum class Tile : std::uint8_t {
    Direct,
    Packed,
    Stacked, ///< The vectors of a row lie along the column axis before the last, which is too short for several.
  };

  /// Only the side that does not slide is worth packing, so it takes the lanes, though the output is strided along it.
  bool swapsSides() const {
    return slides(product_.columnOperands) && !slides(product_.rowOperands) && !product_.rowOperands.empty();
  }
  bool storesVectors() const {
    return std::ranges::all_of(form_.outputs, [&](const Expr& element) {
      return accessOf(element, form_.dimensions).isUnit(product_.columns.back());
    });
  }
  bool isMatrixProduct() const {
    return product_.rows.size() == 1 && product_.columns.size() == 1 && reduced_.size() == 1;
  }

  std::ptrdiff_t placeInOutput(std::size_t dimension) const {
    return std::ranges::find(form_.partialOrder, dimension) - form_.partialOrder.begin();
  }
  bool isShort(std::size_t dimension) const {
    return asInteger(form_.dimensions[dimension].extent).value_or(shortExtent) < shortExtent;
  }

  Access accessTo(std::size_t operand) const {
    return accessOf(loadsIn(form_.body.operands[operand].value).front(), form_.dimensions);
  }

  bool allLieAlong(const std::vector<std::size_t>& operands, std::size_t dimension, std::int64_t widestStride) const {
    return !operands.empty() && std::ranges::all_of(operands, [&](std::size_t operand) {
      const Expr stride = accessTo(operand).strides[dimension];
      const std::int64_t known = stride ? asInteger(stride).value_or(0) : 0;
      return known >= 1 && known <= widestStride;
    });
  }
  bool allAreUnit(const std::vector<std::size_t>& operands, std::size_t dimension) const {
    return allLieAlong(operands, dimension, 1);
  }

  /// Whether points share elements in a way that no dimension explains, as the windows of a convolution do. A panel
  /// would hold each element many times.
  bool slides(const std::vector<std::size_t>& operands) const {
    return std::ranges::any_of(operands, [&](std::size_t operand) {
      const Access access = accessTo(operand);
      return std::ranges::any_of(reduced_, [&](std::size_t term) {
        return std::ranges::any_of(profile_.concatenated, [&](std::size_t other) {
          return reaches(access, term, other) || reaches(access, other, term);
        });
      });
    });
  }

  /// Whether a few steps along one dimension arrive where one step along another does.
  bool reaches(const Access& access, std::size_t along, std::size_t other) const {
    const std::int64_t extent = asInteger(form_.dimensions[along].extent).value_or(shortExtent);
    for (std::int64_t steps = 1; steps < std::min(extent, shortExtent); ++steps)
      if (access.strides[along] && access.strides[other] && access.moves(along) &&
          ir::Polynomial(access.strides[along] * number(steps)) == ir::Polynomial(access.strides[other]))
        return true;
    return false;
  }

  Expr pointsOf(const Dimensions& dimensions) const {
    Expr points = number(1);
    for (std::size_t dimension : dimensions)
      points = points * form_.dimensions[dimension].extent;
    return points;
  }

  Expr bytesOf(const std::vector<std::size_t>& operands) const {
    std::int64_t bytes = 0;
    for (std::size_t operand : operands)
      bytes += sizeOf(form_.body.operands[operand].value.type().scalar);
    return number(std::max<std::int64_t>(bytes, 1));
  }

  static Expr cacheRoom() { return minOf(deviceFacts().cacheBytes, deviceFacts().localBytes) / number(2); }
  Expr laneCount() const { return deviceFacts().vectorBytes / number(laneBytesOf(form_)); }

  /// A dimension known to be short is fused with its neighbours, or most of the register tile would be edge.
  Axes tiledAxes(ScheduleBuilder& builder, Dimensions dimensions, bool mayFuse) const {
    Dimensions fused;
    std::int64_t points = 1;
    do {
      points *= asInteger(form_.dimensions[dimensions.back()].extent).value_or(panelDepth);
      fused.insert(fused.begin(), dimensions.back());
      dimensions.pop_back();
    } while (mayFuse && !dimensions.empty() && points < shortExtent);
    Axes axes = axesFor(builder, dimensions);
    axes.push_back(builder.axis(fused));
    coalesce(builder, form_, axes);
    return axes;
  }

  /// Twelve accumulators of sixteen registers, or 24 of 32. Several results narrow the tile before they shorten it,
  /// since a row's operands take registers too.
  bool halvesWidth() const { return profile_.accumulators > 1 && profile_.operations <= heavyFunction; }
  Expr tileWidth() const {
    return profile_.operations > heavyFunction ? number(1) : halvesWidth() ? byWidth(1, 1, 2) : byWidth(2, 2, 4);
  }
  bool onlyAdds() const { return profile_.onlyAdds && profile_.operations <= lightFunction; }
  Expr tileHeight() const {
    const std::int64_t factor = halvesWidth() ? 2 : 1;
    // Without FMA, the products need registers too.
    return byWidth(fitted(4 * factor), fitted((onlyAdds() ? 5 : 6) * factor), fitted(6 * factor));
  }

  Layout layOut(ScheduleBuilder& builder, Tile tile) const {
    Layout layout{axesFor(builder, product_.batch), tiledAxes(builder, product_.rows, true),
                  tiledAxes(builder, product_.columns, tile == Tile::Packed), axesFor(builder, reduced_)};
    coalesce(builder, form_, layout.reduced);
    if (tile == Tile::Packed && isMatrixProduct()) // Its rows are many, and each size takes time to compile.
      builder.registers(layout.rows.back(), tileHeight());
    else
      builder.shrinkingRegisters(layout.rows.back(), tileHeight());
    if (onlyAdds())
      builder.addByFma(byWidth(0, 1, 1));
    if (tile == Tile::Stacked)
      builder.registers(layout.columns.end()[-2], tileWidth());
    builder.shrinkingRegisters(layout.columns.back(), tile == Tile::Stacked ? number(1) : tileWidth());
    builder.lanes(layout.columns.back());
    for (std::size_t operand : product_.columnOperands)
      builder.cacheInRegisters(operand);
    builder.schedule.chainsProducts = form_.reductions.size() == 2;
    return layout;
  }

  void reducedSteps(ScheduleBuilder& builder, const Axes& reduced, std::int64_t unroll) const {
    for (std::size_t axis : reduced)
      builder.steps(axis, isMatrixProduct() && profile_.operations <= lightFunction && !halvesWidth() ? unroll : 1);
  }

  /// Equal tiles of at most `limit` steps.
  static Expr evenTiles(const Expr& steps, const Expr& limit) {
    return select(lessEqual(steps, limit), steps, divideUp(steps, divideUp(steps, limit)));
  }

  /// By the cycles of one thread, which does two vector operations in each.
  static Expr crewFor(ScheduleBuilder& builder, const Expr& operations) {
    return builder.parameter(Binding::Argument, "THREADS", "",
                             clamp(operations / number(2 * 2500), number(1), deviceFacts().workers),
                             "threads worth waking");
  }

  Expr operationsPerTerm() const { return number((profile_.operations + 1) / 2); }

  /// A vector of operands or results from the second-level cache costs as much as five operations.
  Expr crewAcrossColumns(ScheduleBuilder& builder, const Layout& layout) const {
    Expr vectors = divideUp(builder.extent(layout.columns.back()), laneCount());
    for (std::size_t axis : joined(layout.batch, without(layout.columns, layout.columns.back())))
      vectors = vectors * builder.extent(axis);
    const Expr rows = pointsOf(product_.rows), terms = form_.pointsWhere(true);
    return crewFor(builder, vectors * (rows * terms * operationsPerTerm() + (rows + terms) * number(5)));
  }

  /// Cuts a very long sum where there are too few register tiles to keep a large machine busy.
  Expr splitTerms(ScheduleBuilder& builder, const Axes& concatenated, std::size_t terms) const {
    Expr tiles = number(1);
    for (std::size_t axis : concatenated)
      tiles = tiles * builder.stepCount(axis);
    const Expr parts = minOf(form_.pointsWhere(true) / number(termsPerPart), number(mostParts) / tiles);
    return builder.groups(terms, select(less(tiles, number(16)), parts, number(1)));
  }

  /// Gives `wanted` groups to the first of the axes that can share them out evenly. Returns how many are still wanted.
  static Expr shareEvenly(ScheduleBuilder& builder, const Axes& axes, Expr wanted) {
    for (std::size_t axis : axes) {
      const Expr steps = builder.stepCount(axis);
      const Expr isEven = either(lessEqual(wanted * number(16), steps), isMultiple(steps, wanted));
      const Expr groups = select(isEven, wanted, select(isMultiple(wanted, steps), steps, number(1)));
      const Expr made = builder.groups(axis, select(less(number(1), wanted), groups, number(1)));
      wanted = builder.parameter(Binding::Argument, "LEFT", builder.schedule.axes[axis].name,
                                 select(less(number(1), made), wanted / made, wanted), "groups still to be made");
    }
    return wanted;
  }

  /// Whether the slowest thread has less to do if they share out the columns than if they share out the rows. Each
  /// fetches its columns, which costs as much as a few rows do.
  static Expr prefersColumns(const ScheduleBuilder& builder, const Layout& layout, const Expr& threads) {
    constexpr std::int64_t fetchInRows = 12;
    const auto largestShare = [&](std::size_t axis) {
      return minOf(builder.extent(axis),
                   roundUp(divideUp(builder.extent(axis), threads), builder.schedule.grainOf(axis)));
    };
    Expr others = number(1);
    for (std::size_t axis : without(layout.rows, layout.rows.back()))
      others = others * builder.extent(axis);
    const Expr rows = others * builder.extent(layout.rows.back());
    const Expr share = select(equal(others, number(1)), largestShare(layout.rows.back()), divideUp(rows, threads));
    return less(largestShare(layout.columns.back()) * (rows + number(fetchInRows)),
                builder.extent(layout.columns.back()) * (share + number(fetchInRows)));
  }

  void shareRows(ScheduleBuilder& builder, const Layout& layout, const Expr& wanted) const {
    // The rows of a triangle differ in length, so there are more groups than threads.
    const Expr balanced =
        form_.constraints.empty() ? wanted : select(less(number(1), wanted), wanted * number(4), wanted);
    builder.groups(layout.rows.back(), shareEvenly(builder, without(layout.rows, layout.rows.back()), balanced));
  }

  /// Steps in the order of the output, which is then written as one stream.
  void stepAlongOutput(ScheduleBuilder& builder, Axes axes) const {
    sortBy(axes, [&](std::size_t axis) { return placeInOutput(builder.schedule.axes[axis].dimensions.back()); });
    for (std::size_t axis : axes)
      builder.steps(axis);
  }

  /// Tiles that hold about `room` steps together. The last axes get theirs first.
  static void fillTiles(ScheduleBuilder& builder, const Axes& axes, Expr room) {
    for (std::size_t axis : std::views::reverse(axes))
      room = maxOf(room / builder.tiles(axis, evenTiles(builder.stepCount(axis), room), Binding::Argument), number(1));
  }

  void stageAll(ScheduleBuilder& builder, const std::vector<std::size_t>& operands, std::size_t fastAxis) const {
    for (std::size_t operand : operands)
      if (contains(axesUsedBy(form_.body.operands[operand].value, builder.schedule, form_), fastAxis))
        builder.stage(operand, fastAxis);
  }

  Schedule packed(Tile tile) const {
    ScheduleBuilder builder(form_, tile == Tile::Stacked ? "stacked" : "packed");
    if (tile == Tile::Stacked) {
      const std::vector<Expr> extents = coalescedExtents(form_, product_.columns);
      builder.schedule.when = both(lessEqual(extents.back() * number(2), tileWidth() * laneCount()),
                                   lessEqual(tileWidth(), extents.end()[-2]));
    }
    const Layout layout = layOut(builder, tile);
    const auto& [batch, rows, columns, reduced] = layout;
    const std::size_t lanes = columns.back();
    const Axes outerColumns = without(columns, lanes);
    // A result that cannot be folded into memory in vectors pays more for each cut, and so do nested loops.
    const std::int64_t limit = !form_.foldsInPlace || reduced.size() > 1 ? 4 * panelDepth
                               : storesVectors()                         ? panelDepth
                                                                         : 2 * panelDepth;
    std::vector<Expr> depths(builder.schedule.axes.size());
    Expr depth = number(1);
    for (std::size_t axis : std::views::reverse(reduced)) {
      depths[axis] = evenTiles(builder.extent(axis), maxOf(number(limit) / depth, number(1)));
      depth = builder.parameter(Binding::Argument, "DEPTH", builder.schedule.axes[axis].name, depth * depths[axis],
                                "reduced points in a panel, from this axis inwards");
    }
    const Expr widest = builder.parameter(
        Binding::Argument, "ROOM", "",
        maxOf(cacheRoom() / (depth * tileWidth() * laneCount() * bytesOf(product_.columnOperands)), number(1)),
        "steps of columns that the cache holds");

    const Expr parts =
        rows.size() > 1 ? number(1) : splitTerms(builder, joined(joined(batch, rows), columns), reduced.front());
    const Expr crew = shareEvenly(builder, batch, divideUp(crewAcrossColumns(builder, layout), parts));
    // Each block of columns packs its own panels anyway, so blocks are the cheapest thing to share out.
    const Expr needed = shareEvenly(builder, outerColumns, crew);
    const Expr blocks = divideUp(builder.stepCount(lanes), widest);
    const Expr across =
        builder.groups(lanes, select(prefersColumns(builder, layout, needed), roundUp(blocks, needed), blocks));
    const Expr isEven = either(isMultiple(across, needed), isMultiple(needed, across));
    shareRows(builder, layout, select(isEven, divideUp(needed, across), needed));

    for (std::size_t axis : batch)
      builder.steps(axis);
    const Expr wide =
        builder.tiles(lanes, evenTiles(divideUp(builder.stepCount(lanes), across), widest), Binding::Argument);
    fillTiles(builder, outerColumns, widest / wide);
    for (std::size_t axis : reduced)
      builder.tiles(axis, depths[axis], Binding::Argument);
    stageAll(builder, product_.columnOperands, lanes);
    const bool packsRows = !slides(product_.rowOperands);
    const bool rowsLieAlongTerms = allLieAlong(product_.rowOperands, reduced_.back(), 4);
    if (isMatrixProduct() && rowsLieAlongTerms) {
      builder.steps(rows.front());
      if (packsRows)
        for (std::size_t operand : product_.rowOperands) {
          builder.stage(operand, sourceAxisOf(form_.body.operands[operand], builder.schedule, form_));
          if (Staging& staging = builder.schedule.stagings.back(); staging.fastAxis == reduced.front())
            staging.pitch = number(limit);
          // Beside a tile of 24 vectors the copy costs more than it saves, unless it converts or computes.
          if (form_.body.operands[operand].value.as<ir::Load>())
            builder.schedule.parameters.back().value = byWidth(1, 1, 0);
        }
      builder.steps(lanes);
    } else {
      if (packsRows && !rowsLieAlongTerms && !product_.rowOperands.empty()) {
        const Expr stepBytes = depth * builder.schedule.stepOf(rows.back()) * bytesOf(product_.rowOperands);
        fillTiles(builder, rows, maxOf(cacheRoom() / number(8) / stepBytes, number(1)));
        stageAll(builder, product_.rowOperands, rows.back());
      }
      // The rows of a window follow each other, while the filters that they share are in the first-level cache.
      const bool rowsComeLast = 1 && (product_.rowOperands.empty() || slides(product_.rowOperands));
      stepAlongOutput(builder, joined(rowsComeLast ? without(rows, rows.back()) : rows, columns));
      if (rowsComeLast)
        builder.steps(rows.back());
    }
    reducedSteps(builder, reduced, 4);
    builder.schedule.prefetches = true;
    return builder.finish();
  }

  /// A packed panel would be read only a few times, or the columns fit the cache as they lie.
  Schedule direct() const {
    ScheduleBuilder builder(form_, "direct");
    const Layout layout = layOut(builder, Tile::Direct);
    const auto& [batch, rows, columns, reduced] = layout;
    const std::size_t lanes = columns.back();
    const Expr terms = form_.pointsWhere(true), height = pointsOf(product_.rows), width = pointsOf(product_.columns);
    const Expr bytes = terms * width * bytesOf(product_.columnOperands);
    const Expr isCached = lessEqual(bytes, cacheRoom());
    const Expr needsParts = both(lessEqual(height * width, number(1024)), lessEqual(number(2 * termsPerPart), terms));
    if (swapsSides()) { // Either some lanes idle, or the results are stored one by one.
      const Expr extent = form_.dimensions[product_.columns.back()].extent;
      const Expr padded = maxOf(roundUp(extent, laneCount()), laneCount() * number(3) / number(2));
      builder.schedule.when = lessEqual(padded * terms, extent * (terms + laneCount() * number(6)));
    } else if (!slides(product_.columnOperands))
      builder.schedule.when =
          both(either(lessEqual(height, number(24)), both(isCached, either(lessEqual(width, tileWidth() * laneCount()),
                                                                           lessEqual(bytes, number(32 << 10))))),
               negation(needsParts));

    const Expr needed =
        shareEvenly(builder, joined(batch, without(columns, lanes)), crewAcrossColumns(builder, layout));
    const Expr across =
        builder.groups(lanes, select(less(number(1), needed),
                                     select(prefersColumns(builder, layout, needed), needed, number(1)), needed));
    shareRows(builder, layout, select(less(number(1), across), needed / across, needed));

    stepAlongOutput(builder, joined(joined(batch, without(columns, lanes)), without(rows, rows.back())));
    // Few rows all take their turn while a step's columns are in the first-level cache. Many go row by row.
    builder.tiles(rows.back(),
                  select(either(either(lessEqual(height, number(24)), lessEqual(width, tileWidth() * laneCount())),
                                lessEqual(height * (width + terms) * number(builder.schedule.laneBytes), cacheRoom())),
                         builder.stepCount(rows.back()), number(1)),
                  Binding::Argument);
    if (form_.foldsInPlace && reduced.size() == 1) {
      const Expr rowBytes = width * bytesOf(product_.columnOperands);
      const Expr streamed = evenTiles(terms, maxOf(number(64), number(16 << 10) / rowBytes));
      builder.tiles(reduced.front(), select(isCached, terms, streamed), Binding::Argument);
    }
    builder.steps(lanes);
    builder.steps(rows.back());
    if (reduced.size() == 1)
      builder.schedule.lanesAhead = builder.parameter(
          Binding::Argument, "AHEAD", "",
          select(lessEqual(bytes * pointsOf(product_.batch), cacheRoom()), number(0), number(256 / laneBytesOf(form_))),
          "columns by which operands are prefetched");
    reducedSteps(builder, reduced, 1);
    return builder.finish();
  }

  bool takesDots() const {
    return !form_.isOrdered() && isMatrixProduct() && profile_.operations <= lightFunction &&
           !isShort(reduced_.front()) && form_.constraints.empty();
  }

  /// Lanes on the reduced axis, where one side is too short to fill them. Its operands are packed if they must be.
  Schedule dots(std::string name, const Dimensions& many, const Dimensions& few,
                const std::vector<std::size_t>& operands) const {
    ScheduleBuilder builder(form_, std::move(name));
    const Axes batch = axesFor(builder, product_.batch);
    const std::size_t tall = builder.axis(many), flat = builder.axis(few), terms = builder.axis(reduced_);
    const Expr length = builder.extent(terms), count = builder.extent(flat);
    const bool isPacked = !allAreUnit(operands, reduced_.front());
    // In half cycles for each of the many: a vector operation for each term, or one for each vector of terms and a
    // dozen to combine the lanes.
    const Expr packing = isPacked ? length * number(3) : number(0);
    const Expr alongTerms = count * (builder.extent(tall) * (divideUp(length, laneCount()) + number(12)) + packing);
    builder.schedule.when =
        both(less(count, laneCount()), less(alongTerms * number(3), builder.extent(tall) * length * number(4)));

    builder.registers(tall, number(fitted(4)));
    builder.shrinkingRegisters(flat, byWidth(2, 2, 4));
    builder.lanes(terms);
    const Expr parts = splitTerms(builder, joined(batch, {tall, flat}), terms);
    const Expr crew = crewFor(builder, builder.extent(tall) * pointsOf(product_.batch) *
                                           (divideUp(length, laneCount()) * (count + number(4)) + count * number(12)));
    builder.groups(tall, shareEvenly(builder, batch, divideUp(crew, parts)));
    for (std::size_t axis : batch)
      builder.steps(axis);
    if (isPacked) {
      builder.tiles(flat, builder.stepCount(flat), Binding::Argument);
      builder.tiles(terms, evenTiles(builder.stepCount(terms), number(4096) / laneCount()), Binding::Argument);
      stageAll(builder, operands, terms);
    }
    for (std::size_t axis : {tall, flat, terms})
      builder.steps(axis);
    return builder.finish();
  }

  OuterProduct product_;
  Dimensions reduced_; ///< A contiguous one comes last, unless it is short.
};

} // namespace

std::vector<Schedule> cpuProductSchedules(const Form& form, Role role, const OuterProduct& product) {
  return CpuProducts(form, role, product).variants();
}

} // namespace mdh::codegen
