#include "codegen/lower/accumulators.h"

#include <algorithm>

namespace mdh::codegen {

Accumulators Accumulators::allocate(Tiling& tiling, const Axes& axes, std::string_view suffix, Block& block,
                                    const Filter& keeps) {
  Accumulators result{axes, {}};
  for (const Reduction& reduction : tiling.form.reductions) {
    std::vector<Buffer>& arrays = result.arrays.emplace_back();
    if (keeps && !keeps(reduction))
      continue;
    for (const Var& component : reduction.components)
      arrays.push_back(tiling.allocateRegisters(component->name + std::string(suffix), component->type, axes, block));
    tiling.accumulating.insert(arrays.begin(), arrays.end());
    if (!reduction.user)
      tiling.following.insert(arrays.begin() + 1, arrays.end());
  }
  return result;
}

Values Accumulators::at(const Tiling& tiling, std::size_t reduction, const Point& point) const {
  return elementsOf(arrays[reduction], tiling.subscriptsOf(point, axes));
}

Block Accumulators::updatedBy(const Tiling& tiling, const Block& function, const Point& point,
                              const Merge& merge) const {
  const std::vector<Reduction>& reductions = tiling.form.reductions;
  return replaceStmts(function, [&](const ir::Stmt& stmt) -> std::optional<Block> {
    const auto* update = stmt.as<ir::Update>();
    if (!update)
      return std::nullopt;
    const auto reduction = std::ranges::find_if(
        reductions, [&](const Reduction& each) { return each.components.front() == update->result; });
    return merge(*reduction, at(tiling, reduction - reductions.begin(), point), termsOf(*update));
  });
}

ir::Substitution Accumulators::results(const Tiling& tiling, const Point& point) const {
  ir::Substitution values;
  for (std::size_t reduction = 0; reduction < arrays.size(); ++reduction)
    for (std::size_t part = 0; const Expr& element : at(tiling, reduction, point))
      values[tiling.form.reductions[reduction].components[part++]] = element;
  return values;
}

Block Accumulators::finished(const Tiling& tiling, const Point& point) const {
  return substitute(tiling.form.finish.inlined(), results(tiling, point));
}

Accumulators Accumulators::completedBy(const Accumulators& other) const {
  Accumulators all = *this;
  for (std::size_t at = 0; at < arrays.size(); ++at)
    if (arrays[at].empty())
      all.arrays[at] = other.arrays[at];
  return all;
}

Block Accumulators::forEach(const Tiling& tiling, const Action& action) const {
  return tiling.forEachPoint(axes, {}, [&](const Point& point) {
    Block block;
    for (std::size_t reduction = 0; reduction < arrays.size(); ++reduction)
      if (!arrays[reduction].empty())
        append(block, action(reduction, point));
    return block;
  });
}

Block resetAccumulators(const Tiling& tiling, const Accumulators& accumulators) {
  return accumulators.forEach(tiling, [&](std::size_t at, const Point& point) {
    return storeAll(accumulators.at(tiling, at, point), tiling.form.reductions[at].identity());
  });
}

Block copyAccumulators(const Tiling& tiling, const Accumulators& to, const Accumulators& from) {
  return to.forEach(tiling, [&](std::size_t at, const Point& point) {
    return storeAll(to.at(tiling, at, point), from.at(tiling, at, point));
  });
}

} // namespace mdh::codegen
