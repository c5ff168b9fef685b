// Default schedules for GPUs. Neighbouring items always lie along the dimension in which memory is contiguous.
#include "codegen/schedule/builder.h"
#include "codegen/schedule/defaults.h"
#include "codegen/schedule/matrix_schedules.h"

#include <algorithm>

namespace mdh::codegen {
namespace {

using Axes = std::vector<std::size_t>;

constexpr std::int64_t groupSize = 256;
constexpr std::int64_t smallGroupSize = 64; ///< For the last variant, which must fit any device.
constexpr std::int64_t wideAccessBytes = 16;

/// The tile of an outer product: warps, items in a warp and registers, for the rows and for the columns.
struct ProductTile {
  std::string name;
  std::int64_t rowWarps, columnWarps, rowRegisters, columnRegisters, depth, unroll;
  std::int64_t groupsPerUnit = 1;                              ///< The reduction is split until there are this many.
  static constexpr std::int64_t rowItems = 4, columnItems = 8; ///< A warp then reads each panel in one transaction.

  std::int64_t rows() const { return rowWarps * rowItems * rowRegisters; }
  std::int64_t columns() const { return columnWarps * columnItems * columnRegisters; }
};

class GpuDefaults {
public:
  GpuDefaults(const Form& form, const Machine& machine, Role role)
      : form_(form), machine_(machine), profile_(form), role_(role) {}

  std::vector<Schedule> variants() const {
    std::vector<Schedule> all;
    if (machine_.hasMatrices && form_.usesTensorCores && role_ == Role::Main)
      if (const Result<MatrixProduct> product = matrixProductOf(form_))
        all = matrixSchedules(form_, *product);
    if (profile_.outerProduct)
      addProducts(*profile_.outerProduct, all);
    else if (profile_.reduced.empty())
      addMaps(all);
    else if (form_.isOrdered())
      addOrdered(all);
    else
      addReductions(all);
    all.push_back(itemPerResult());
    std::erase_if(all, [](const Schedule& variant) { return isNumber(variant.when, 0); });
    return all;
  }

private:
  Expr extent(std::size_t dimension) const { return form_.dimensions[dimension].extent; }

  std::int64_t fitted(std::int64_t registers) const {
    return std::max<std::int64_t>(1, registers / profile_.registerPressure() / (profile_.accumulators > 2 ? 2 : 1));
  }

  static Expr oneGroupEach(ScheduleBuilder& builder, const Axes& axes) {
    Expr groups = number(1);
    for (std::size_t axis : axes)
      groups = groups * builder.groupForEachStep(axis);
    return groups;
  }

  /// Cuts the reduced axes until there are about `perUnit` groups on each compute unit, or parts get too short.
  void splitReduction(ScheduleBuilder& builder, const Axes& reduced, const Expr& groups, std::int64_t perUnit,
                      std::int64_t shortestPart) const {
    if (role_ == Role::Main)
      builder.spreadGroups(reduced, minOf(deviceFacts().workers * number(perUnit) / groups,
                                          form_.pointsWhere(true) / number(shortestPart)));
  }

  Dimensions contiguousLast(const Dimensions& dimensions) const {
    Dimensions ordered = dimensions;
    moveToBackIf(ordered, [&](std::size_t dimension) { return dimension == profile_.contiguous; });
    return ordered;
  }

  Schedule product(const OuterProduct& shape, const ProductTile& tile) const {
    ScheduleBuilder builder(form_, tile.name);
    Axes concatenated;
    if (!shape.batch.empty())
      concatenated.push_back(builder.axis(shape.batch));
    const std::size_t rows = builder.axis(shape.rows), columns = builder.axis(shape.columns);
    const std::size_t depth = builder.axis(profile_.reduced);
    concatenated.insert(concatenated.end(), {rows, columns});
    const std::int64_t run = wideAccessBytes / builder.schedule.laneBytes;
    builder.warps(rows, tile.rowWarps);
    builder.warps(columns, tile.columnWarps);
    builder.items(rows, ProductTile::rowItems);
    builder.items(columns, ProductTile::columnItems);
    builder.registers(rows, number(tile.rowRegisters), std::min(run, tile.rowRegisters));
    builder.registers(columns, number(tile.columnRegisters), std::min(run, tile.columnRegisters));
    for (std::size_t axis : concatenated)
      builder.steps(axis);
    builder.tiles(depth, number(tile.depth), Binding::Macro);
    auto stageAlong = [&](const std::vector<std::size_t>& operands, std::size_t axis) {
      for (std::size_t operand : operands) {
        const bool transposes = sourceAxisOf(form_.body.operands[operand], builder.schedule, form_) != axis;
        builder.stage(operand, axis, transposes ? run : 0, copyRunOf(operand, builder.schedule, run));
        builder.cacheInRegisters(operand);
      }
    };
    stageAlong(shape.rowOperands, rows);
    stageAlong(shape.columnOperands, columns);
    builder.steps(depth, tile.unroll);
    splitReduction(builder, {depth}, oneGroupEach(builder, concatenated), tile.groupsPerUnit, 4 * tile.depth);
    builder.schedule.doubleBuffered = true;
    return builder.finish();
  }

  std::int64_t copyRunOf(std::size_t operand, const Schedule& schedule, std::int64_t run) const {
    const std::size_t source = sourceAxisOf(form_.body.operands[operand], schedule, form_);
    return defaultValue(schedule.tileOf(source), schedule, vectorWidths.front()) % run == 0 ? run : 1;
  }

  /// The shapes are the best without spills in a sweep on an H200.
  void addProducts(const OuterProduct& shape, std::vector<Schedule>& all) const {
    const Expr rows = form_.pointsOf(shape.rows), columns = form_.pointsOf(shape.columns);
    const bool isPlain = profile_.accumulators == 1 && profile_.operations <= 2 && laneBytesOf(form_) == 4 &&
                         form_.body.operands.size() == 2 && form_.constraints.empty();
    if (isPlain) {
      // Tiles of 8 x 16 registers gain 2% more, but spill for most layouts.
      const ProductTile large{"large_tiles", 4, 2, 8, 8, 8, 8};
      const Expr tiles =
          form_.pointsOf(shape.batch) * (rows / number(large.rows())) * (columns / number(large.columns()));
      all.push_back(product(shape, large));
      all.back().when = lessEqual(deviceFacts().workers,
                                  tiles * clamp(form_.pointsOf(profile_.reduced) / number(256), number(1), number(4)));
    }
    const std::int64_t side = profile_.operations > heavyFunction || profile_.accumulators > 4 ? 1 : fitted(4);
    const std::int64_t depth = laneBytesOf(form_) == 4 ? 16 : 8;
    const std::int64_t unroll = profile_.operations <= lightFunction ? depth : 1;
    all.push_back(product(shape, {"flat_tiles", 4 / side, side > 1 ? 4 : 2, side, side, depth, unroll, 4}));
    all.back().when = lessEqual(rows, number(32));
    all.push_back(product(shape, {"tiles", 4, 2, side, side, depth, unroll, 2}));
  }

  /// Items along the contiguous dimension, with several loads of each in flight.
  Schedule map(std::size_t inner, std::int64_t innerItems, std::string name) const {
    ScheduleBuilder builder(form_, std::move(name));
    const Dimensions outer = without(profile_.concatenated, inner);
    Axes axes;
    if (!outer.empty())
      axes.push_back(builder.axis(outer));
    axes.push_back(builder.axis({inner}));
    if (!outer.empty())
      builder.items(axes.front(), groupSize / innerItems);
    builder.items(axes.back(), outer.empty() ? groupSize : innerItems);
    builder.registers(axes.back(), number(fitted(4)));
    for (std::size_t axis : axes)
      builder.steps(axis);
    builder.cacheAllInRegisters();
    oneGroupEach(builder, axes);
    return builder.finish();
  }

  /// Operands that are contiguous across the output's rows turn round in local memory.
  std::optional<Schedule> transposingMap(std::size_t inner) const {
    std::optional<std::size_t> across;
    std::vector<std::size_t> turned;
    for (std::size_t operand = 0; operand < form_.body.operands.size(); ++operand) {
      const Access access = accessOf(loadsIn(form_.body.operands[operand].value).front(), form_.dimensions);
      for (std::size_t dimension : without(profile_.concatenated, inner))
        if (access.isUnit(dimension) && access.moves(inner) && across.value_or(dimension) == dimension) {
          across = dimension;
          turned.push_back(operand);
        }
    }
    if (!across)
      return std::nullopt;
    ScheduleBuilder builder(form_, "transposing");
    Axes axes;
    if (const Dimensions outer = without(without(profile_.concatenated, inner), *across); !outer.empty())
      axes.push_back(builder.axis(outer));
    const std::size_t rows = builder.axis({*across}), columns = builder.axis({inner});
    axes.insert(axes.end(), {rows, columns});
    builder.items(rows, groupSize / warpSize);
    builder.items(columns, warpSize);
    builder.registers(rows, number(4));
    for (std::size_t axis : axes)
      builder.steps(axis);
    for (std::size_t operand : turned)
      builder.stage(operand, columns, 1);
    oneGroupEach(builder, axes);
    builder.schedule.when = lessEqual(number(8), minOf(extent(inner), extent(*across)));
    return builder.finish();
  }

  void addMaps(std::vector<Schedule>& all) const {
    if (!profile_.contiguous || profile_.operations > heavyFunction)
      return;
    if (std::optional<Schedule> transposing = transposingMap(*profile_.contiguous)) {
      all.push_back(*transposing);
      return;
    }
    all.push_back(map(*profile_.contiguous, warpSize, "rows"));
    all.back().when = lessEqual(number(3 * warpSize), extent(*profile_.contiguous));
  }

  /// `sharing` items work on each result, and `groupSize / sharing` results lie side by side.
  Schedule teams(std::string name, std::int64_t sharingWarps, std::int64_t sharingItems) const {
    ScheduleBuilder builder(form_, std::move(name));
    const Dimensions order = contiguousLast(profile_.reduced);
    Axes concatenated, reduced;
    if (!profile_.concatenated.empty()) {
      concatenated.push_back(builder.axis(contiguousLast(profile_.concatenated)));
      builder.warps(concatenated.front(), groupSize / warpSize / sharingWarps);
    }
    if (order.size() > 1)
      reduced.push_back(builder.axis(without(order, order.back())));
    reduced.push_back(builder.axis({order.back()}));
    if (sharingWarps > 1)
      builder.warps(reduced.back(), sharingWarps);
    if (sharingItems > 1)
      builder.items(reduced.back(), sharingItems);
    else
      builder.items(concatenated.front(), warpSize);
    builder.registers(reduced.back(), number(fitted(8)));
    for (const Axes& axes : {concatenated, reduced})
      for (std::size_t axis : axes)
        builder.steps(axis);
    builder.cacheAllInRegisters();
    splitReduction(builder, reduced, oneGroupEach(builder, concatenated), 8, 16 * sharingWarps * sharingItems);
    builder.schedule.shuffles = machine_.hasShuffles && sharingItems > 1;
    return builder.finish();
  }

  void addReductions(std::vector<Schedule>& all) const {
    const Expr results = form_.pointsWhere(false), length = extent(contiguousLast(profile_.reduced).back());
    const Expr isScarce = less(results, deviceFacts().workers * number(groupSize * 4));
    const std::int64_t allWarps = groupSize / warpSize;
    if (profile_.contiguous && form_.dimensions[*profile_.contiguous].reduced) {
      all.push_back(teams("group_per_result", allWarps, warpSize));
      all.back().when =
          both(lessEqual(number(8 * groupSize), length), less(results, deviceFacts().workers * number(32)));
      if (profile_.concatenated.empty()) {
        all.back().when = lessEqual(number(warpSize), length);
        return;
      }
      all.push_back(teams("warp_per_result", 1, warpSize));
      all.back().when = lessEqual(number(warpSize), length);
    } else if (!profile_.concatenated.empty()) {
      all.push_back(teams("columns", allWarps, 1));
      all.back().when = both(isScarce, lessEqual(number(8 * allWarps), length));
    }
  }

  /// A team of `warps` for each result, whose items take runs of the terms.
  Schedule orderedTeams(std::string name, std::int64_t warps) const {
    ScheduleBuilder builder(form_, std::move(name));
    Axes concatenated;
    if (!profile_.concatenated.empty()) {
      concatenated.push_back(builder.axis(profile_.concatenated));
      builder.warps(concatenated.front(), groupSize / warpSize / warps);
      builder.steps(concatenated.front());
    }
    const std::size_t terms = builder.axis(profile_.reduced);
    if (warps > 1)
      builder.warps(terms, warps);
    builder.items(terms, warpSize);
    builder.steps(terms, fitted(form_.scanLevels() > 0 ? 4 : 8));
    splitReduction(builder, {terms}, oneGroupEach(builder, concatenated), 4, 16 * warps * warpSize);
    builder.schedule.shuffles = machine_.hasShuffles;
    return builder.finish();
  }

  void addOrdered(std::vector<Schedule>& all) const {
    const Expr results = form_.pointsWhere(false), length = form_.pointsWhere(true);
    const bool isAlongRows = form_.dimensions[profile_.contiguous.value_or(0)].reduced;
    all.push_back(orderedTeams("group_per_result", groupSize / warpSize));
    if (profile_.concatenated.empty()) {
      all.back().when = lessEqual(number(warpSize), length);
      return;
    }
    all.back().when = both(lessEqual(number(8 * groupSize), length),
                           less(results, isAlongRows ? deviceFacts().workers * number(32) : number(warpSize)));
    if (!isAlongRows)
      return;
    all.push_back(orderedTeams("warp_per_result", 1));
    all.back().when = lessEqual(number(warpSize), length);
  }

  Schedule itemPerResult() const {
    ScheduleBuilder builder(form_, "item_per_result");
    Axes concatenated, reduced;
    if (!profile_.concatenated.empty()) {
      concatenated.push_back(builder.axis(contiguousLast(profile_.concatenated)));
      builder.items(concatenated.front(), smallGroupSize);
      builder.steps(concatenated.front());
    }
    for (std::size_t dimension : profile_.reduced) {
      reduced.push_back(builder.axis({dimension}));
      builder.steps(reduced.back());
    }
    splitReduction(builder, reduced, oneGroupEach(builder, concatenated), 16, 64);
    return builder.finish();
  }

  const Form& form_;
  const Machine& machine_;
  Profile profile_;
  Role role_;
};

} // namespace

std::vector<Schedule> gpuSchedules(const Form& form, const Machine& machine, Role role) {
  return form.scatters.empty() ? GpuDefaults(form, machine, role).variants() : gpuScatterSchedules(form);
}

} // namespace mdh::codegen
