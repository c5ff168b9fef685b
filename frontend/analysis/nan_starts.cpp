#include "frontend/analysis/nan_starts.h"

#include "frontend/analysis/leaves.h"
#include "ir/slice.h"

#include <ranges>

namespace mdh::analysis {
namespace {

bool isWorthAPass(const Hom& hom, const Accumulator& result) {
  return replacesNan(result.op) && result.target && !result.writesOnlyChanges && !result.isScan && !result.bins &&
         std::ranges::count(hom.dimensions, false, &Dimension::reduced) > 1 && !hasStores(hom.body) &&
         std::ranges::none_of(hom.results, &Accumulator::isScan);
}

Hom replacing(const Hom& hom, const Accumulator& result) {
  const auto& [buffer, subscripts] = *result.target;
  const Label found = makeLabel("found");
  Block search = withoutDeadCode(replaceStmts(hom.body, [&](const Stmt& stmt) -> std::optional<Block> {
    const auto* update = stmt.as<Update>();
    if (!update)
      return std::nullopt;
    if (update->result != result.var)
      return Block();
    return Block{If{equal(update->term, update->term), {Store{buffer, subscripts, update->term}}}};
  }));
  const Expr start = load(buffer, subscripts);
  search.emplace_back(If{equal(start, start), {Exit{found}}});
  // A result that is sure to be updated has no constraint on a reduced dimension.
  Hom pass{.when = hom.when, .constraints = hom.constraints};
  for (const Dimension& dimension : std::views::reverse(hom.dimensions)) {
    if (dimension.reduced)
      search = {For{dimension.index, indexConstant(0), dimension.extent, indexConstant(1), std::move(search)}};
    else
      pass.dimensions.insert(pass.dimensions.begin(), dimension);
  }
  pass.body = {If{notEqual(start, start), {Scope{found, std::move(search)}}}};
  return finalized(pass, {});
}

} // namespace

std::vector<Hom> withNanStartsReplaced(std::vector<Hom> homs) {
  std::vector<Hom> all;
  for (Hom& hom : homs) {
    for (Accumulator& result : hom.results)
      if (isWorthAPass(hom, result)) {
        all.push_back(replacing(hom, result));
        result.op = result.op == Combine::MinNumber ? Combine::Min : Combine::Max;
      }
    all.push_back(std::move(hom));
  }
  return all;
}

} // namespace mdh::analysis
