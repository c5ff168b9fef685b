#include "codegen/schedule/matrix_schedules.h"

#include "codegen/schedule/builder.h"

#include <bit>

namespace mdh::codegen {
namespace {

constexpr std::int64_t mostWarps = 16, mostSteps = 4, mostStages = 6, mostParts = 1024;
constexpr std::int64_t mostSumBytes = 512;          ///< In one item: half of its registers.
constexpr std::int64_t mostGroupSumBytes = 1 << 17; ///< Likewise for a multiprocessor.
constexpr std::array<std::int64_t, 2> warpItems{matrixRowItems, matrixColumnItems};

/// The arrays have the rows and the columns.
struct MatrixTile {
  std::string name;
  std::array<std::int64_t, 2> warps, registers;
  std::int64_t steps, stages;

  std::int64_t positions(std::size_t side) const { return warps[side] * warpItems[side] * registers[side]; }
  std::int64_t stageBytes() const { return (positions(0) + positions(1)) * steps * matrixStepBytes; }
};

/// `partsFor` gives the groups along the terms, from the number of those along the other axes.
Schedule scheduleOf(const Form& form, const MatrixProduct& product, const MatrixTile& tile,
                    const std::function<Expr(const Expr&)>& partsFor) {
  ScheduleBuilder builder(form, tile.name);
  std::vector<ScheduledLoop>& loops = builder.schedule.loops;
  std::vector<std::size_t> concatenated;
  if (!product.batch.empty())
    concatenated.push_back(builder.axis(product.batch));
  for (std::size_t side = 0; side < 2; ++side) {
    const std::size_t axis = concatenated.emplace_back(builder.axis(product.factors[side].own));
    builder.warps(axis, tile.warps[side]);
    loops.push_back({axis, Layer::Items, number(warpItems[side])});
    builder.registers(axis, number(tile.registers[side]));
    loops.back().run = number((side == 0 ? 1 : 2) * (product.factors[side].comesInPairs() ? 2 : 1));
  }
  const std::size_t terms = builder.axis(product.terms);
  loops.push_back({terms, Layer::Matrix, number(product.stepTerms())});
  Expr groups = number(1);
  for (const std::size_t axis : concatenated) {
    builder.steps(axis);
    groups = groups * builder.groups(axis, builder.stepCount(axis));
    loops.back().walks = number(0); // Around a loop, a compiler would hoist more than the registers hold.
  }
  builder.tiles(terms, number(tile.steps), Binding::Macro);
  builder.steps(terms);
  builder.groups(terms, partsFor(groups));
  builder.schedule.stages =
      builder.parameter(Binding::Macro, "STAGES", "", number(tile.stages), "tiles of each factor in local memory");
  builder.schedule.when = product.isSafe;
  return builder.finish();
}

std::int64_t sumBytesOf(const Form& form) { return sizeOf(form.reductions.front().components.front()->type.scalar); }

} // namespace

// The shapes are those that NVIDIA's CUTLASS has as its defaults for sm_80, and smaller ones. None has been timed.
std::vector<Schedule> matrixSchedules(const Form& form, const MatrixProduct& product) {
  const Expr rows = form.pointsOf(product.factors[0].own), columns = form.pointsOf(product.factors[1].own);
  const Expr terms = form.pointsOf(product.terms), workers = deviceFacts().workers;
  const Expr isWorthIt =
      both(lessEqual(number(4), minOf(rows, columns)), lessEqual(number(product.stepTerms() / 2), terms));
  std::vector<Schedule> all;
  const auto add = [&](const MatrixTile& tile, std::int64_t groupsPerUnit, const Expr& when) {
    all.push_back(scheduleOf(form, product, tile, [&](const Expr& groups) {
      return minOf(workers * number(groupsPerUnit) / groups, terms / number(4 * tile.steps * product.stepTerms()));
    }));
    all.back().when = both(both(isWorthIt, when), all.back().when);
  };
  const auto addIfDeviceFills = [&](const MatrixTile& tile) {
    const Expr tiles =
        form.pointsOf(product.batch) * (rows / number(tile.positions(0))) * (columns / number(tile.positions(1)));
    add(tile, 1, lessEqual(workers * number(3), tiles * number(4)));
    all.back().needsNarrowIndex =
        product.terms.size() > 1 || std::ranges::any_of(product.factors, [](const Factor& each) {
          return each.own.size() > 1 || !isNumber(each.guard, 1);
        });
  };
  if (sumBytesOf(form) == 4) {
    addIfDeviceFills({"matrix_large", {2, 4}, {8, 16}, 4, 3});
    addIfDeviceFills({"matrix_tiles", {2, 2}, {8, 16}, 2, 4});
  } else {
    addIfDeviceFills({"matrix_large", {4, 2}, {4, 16}, 4, 3});
  }
  add({"matrix_flat", {1, 4}, {2, 4}, 4, 4}, 4, lessEqual(rows, number(fragmentPositions)));
  add({"matrix_narrow", {4, 1}, {2, 4}, 4, 4}, 4, lessEqual(columns, number(fragmentPositions)));
  add({"matrix_small", {2, 2}, {4, 8}, 4, 3}, 2, ir::boolConstant(true));
  std::erase_if(all, [](const Schedule& variant) { return isNumber(variant.when, 0); });
  return all;
}

std::optional<Schedule> configuredMatrixSchedule(const Form& form, const Situation& situation, const std::string& name,
                                                 const Questions& ask) {
  const Result<MatrixProduct> product = matrixProductOf(form);
  if (!product || situation.matrixLocalBytes == 0 || !ask.flag(matrixParameter, {.promising = {1}, .weight = 0.25}))
    return std::nullopt;
  const Vocabulary words(form);
  const auto nameOf = [&](std::string_view prefix, const Dimensions& axis) {
    return parameterName(prefix, words.dimension(axis.back()));
  };
  const auto extentOf = [&](const Dimensions& axis) {
    std::int64_t extent = 1;
    for (const std::size_t dimension : axis)
      extent *= situation.extents[dimension];
    return extent;
  };
  MatrixTile tile{
      "matrix_" + name, {1, 1}, {fragmentPositions / matrixRowItems, fragmentPositions / matrixColumnItems}, 1, 2};
  // Each number may double while the tile fits with the least of those that are asked after it.
  const auto choose = [&](const std::string& parameter, std::int64_t& value, std::int64_t most,
                          std::int64_t promising) {
    const std::int64_t least = value;
    const auto fits = [&] {
      const std::int64_t sumBytes = tile.registers[0] * tile.registers[1] * sumBytesOf(form);
      const std::int64_t warps = tile.warps[0] * tile.warps[1];
      return value <= most && warps <= mostWarps && sumBytes <= mostSumBytes &&
             sumBytes * warps * warpSize <= mostGroupSumBytes &&
             tile.stages * tile.stageBytes() <= situation.matrixLocalBytes;
    };
    Numbers options{least};
    for (value *= 2; fits(); value *= 2)
      options.push_back(value);
    value = ask.number(parameter, options, least, 0, {.promising = {promising}});
  };
  for (std::size_t side = 0; side < 2; ++side) {
    const Dimensions& axis = product->factors[side].own;
    const auto room = [&] {
      return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(extentOf(axis))) / tile.positions(side);
    };
    choose(nameOf("REG", axis), tile.registers[side], tile.registers[side] * std::min<std::int64_t>(room(), 8),
           64 / warpItems[side]);
    choose(nameOf("WARPS", axis), tile.warps[side], room(), 2);
  }
  choose(nameOf("TILE", product->terms), tile.steps, mostSteps, mostSteps);
  Numbers stages{2};
  while (stages.back() < std::min(mostStages, situation.matrixLocalBytes / tile.stageBytes()))
    stages.push_back(stages.back() + 1);
  tile.stages = ask.number("STAGES", stages, 2, 0, {.promising = {3, 4}});
  const std::int64_t tiles = 1 + ((extentOf(product->terms) - 1) / (tile.steps * product->stepTerms()));
  const std::int64_t results = extentOf(form.dimensionsWhere(false));
  const std::int64_t useful = std::min(tiles, 8 * situation.workers * tile.positions(0) * tile.positions(1) / results);
  const std::int64_t parts =
      ask.number(nameOf("GROUPS", product->terms), ladder(useful), 1, std::min(tiles, mostParts));
  return scheduleOf(form, *product, tile, [&](const Expr&) { return number(parts); });
}

} // namespace mdh::codegen
