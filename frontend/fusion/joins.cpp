#include "frontend/fusion/joins.h"

#include "frontend/fusion/forwarding.h"
#include "frontend/fusion/traits.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

/// A CPU's deepest panel. With more terms, a product that no longer folds in place needs memory for partial results,
/// and a pass over the output is small beside it.
constexpr std::int64_t mostTermsOutOfPlace = 1024;
/// Shorter rows have schedules of their own, which store nothing but results.
constexpr std::int64_t fewestTermsWithStores = 64;

Block joined(Block first, Block second) {
  append(first, std::move(second));
  return first;
}

Block withStoresLast(const Block& block, const Premises& premises) {
  auto [code, stores] = forwardStores(block, premises);
  return joined(std::move(code), std::move(stores));
}

bool transposes(const Block& block, const Dimensions& dimensions, const Expr& link, bool onlyStores = false) {
  const Var lanes = contiguousDimensionOf(link, dimensions);
  return std::ranges::any_of(accessesOf(block), [&](const Access& access) {
    return (access.writes || !onlyStores) && isTransposed(access.element, dimensions, lanes);
  });
}

bool keepsSchedule(const Hom& fold, const Hom& map, Premises& premises) {
  if (isProduct(fold) && foldsInPlace(fold))
    premises.guards.requireAtMost(pointsOf(dimensionsOf(fold, true)), indexConstant(mostTermsOutOfPlace),
                                  wouldLose);
  if (premises.isForGpu || isProduct(fold))
    return true;
  // Rows are streamed only into targets, and sums along rows are finished without vectors.
  return combinesRows(fold) ? !foldsInPlace(fold) : !isHeavy(map.body);
}

/// Puts the map on the points of the fold's results.
bool alignWithResults(Hom& fold, Hom& map, Premises& premises) {
  const Dimensions points = dimensionsOf(fold, false), terms = dimensionsOf(fold, true);
  const auto cutsTerms = [&](const Expr& constraint) { return usesAny(constraint, terms); };
  if (!isFold(fold) || !isMap(map) || !std::ranges::all_of(fold.constraints, cutsTerms) ||
      !keepsSchedule(fold, map, premises) || !spellOutTargets(fold, premises.conflictsOf(fold, map), premises))
    return false;
  const std::optional<Match> match = align({fold, points, false}, {map, map.dimensions}, premises);
  return match && !transposes(map.body, points, match->link);
}

bool maySharePoints(const Hom& hom) {
  const auto hasOperator = [](const Accumulator& result) { return result.user.has_value(); };
  return isMap(hom) || (isFold(hom) && hom.constraints.empty() && std::ranges::none_of(hom.results, hasOperator) &&
                        !hasLoops(hom.body) && !isProduct(hom) && categoryOf(hom) != Category::Pooling);
}

/// The dimensions of `fine`, reduced where either hom reduces them. None if two folds disagree.
std::optional<Dimensions> commonDimensions(const Hom& fine, const Hom& coarse, const Match& match) {
  Dimensions dimensions = fine.dimensions;
  for (const auto& [whole, parts] : match.cuts)
    for (const Dimension& part : parts) {
      if (isFold(fine) && isFold(coarse) && part.reduced != whole.reduced)
        return std::nullopt;
      std::ranges::find(dimensions, part.index, &Dimension::index)->reduced |= whole.reduced;
    }
  return dimensions;
}

bool keepsSchedules(const Hom& earlier, const Hom& later, const Hom& both, const Expr& link, Premises& premises) {
  // Only a plain map can turn its inputs in tiles.
  const bool mayTurnLoads = isMap(both) && categoryOf(both) == Category::Elementwise && !hasBorders(both);
  if (transposes(both.body, both.dimensions, link, mayTurnLoads))
    return false;
  if (premises.isForGpu || isMap(both))
    return true;
  const bool addsStores = isMap(earlier) || isMap(later);
  if (addsStores && !dimensionsOf(both, false).empty() && !combinesRows(both))
    premises.guards.requireAtMost(indexConstant(fewestTermsWithStores), pointsOf(dimensionsOf(both, true)),
                                  wouldLose);
  const auto stopsStreaming = [&](const Hom& one) { return isFold(one) && foldsInPlace(one) && !foldsInPlace(both); };
  return !hasBorders(both) && !(combinesRows(both) && (stopsStreaming(earlier) || stopsStreaming(later)));
}

} // namespace

bool spellOutTargets(Hom& hom, const Arrays& arrays, const Premises& premises) {
  Block stores;
  for (Accumulator& result : hom.results) {
    const std::vector<Element> targets = result.targets();
    if (std::ranges::none_of(targets,
                             [&](const Element& each) { return arrays.contains(premises.arrays.at(each.buffer)); }))
      continue;
    // Without a target, `fmin` needs a second reduction for NaNs.
    if (result.writesOnlyChanges || result.op == Combine::MinNumber || result.op == Combine::MaxNumber)
      return false;
    for (std::size_t at = 0; at < targets.size(); ++at) {
      const Expr element = load(targets[at].buffer, targets[at].subscripts);
      hom.init.emplace_back(Assign{result.components()[at], element});
      stores.emplace_back(storeTo(element, result.components()[at]));
    }
    result.target.reset();
    result.followerTargets.clear();
  }
  hom.finish = joined(stores, hom.finish);
  return true;
}

Homs joinIntoFinish(Hom earlier, Hom later, Premises& premises) {
  if (!alignWithResults(earlier, later, premises))
    return {};
  earlier.finish = withStoresLast(joined(earlier.finish, later.body), premises);
  return {earlier};
}

Homs joinIntoInit(Hom earlier, Hom later, Premises& premises) {
  // A target that stays one is updated before `finish`, and so before the map's stores. It is none of their arrays.
  if (!alignWithResults(later, earlier, premises))
    return {};
  const auto [code, stores] = forwardStores(joined(earlier.body, later.init), premises);
  if (std::ranges::any_of(accessesOf(code), &Access::writes))
    return {};
  later.init = code;
  later.finish = withStoresLast(joined(stores, later.finish), premises);
  return {later};
}

Homs joinBodies(Hom earlier, Hom later, Premises& premises) {
  if (!maySharePoints(earlier) || !maySharePoints(later))
    return {};
  const bool isLaterFiner = later.dimensions.size() > earlier.dimensions.size();
  Hom &fine = isLaterFiner ? later : earlier, &coarse = isLaterFiner ? earlier : later;
  const std::optional<Match> match = align({fine, fine.dimensions}, {coarse, coarse.dimensions}, premises);
  const std::optional<Dimensions> dimensions = match ? commonDimensions(fine, coarse, *match) : std::nullopt;
  if (!dimensions)
    return {};
  Hom both{.dimensions = *dimensions,
           .results = earlier.results,
           .init = joined(earlier.init, later.init),
           .body = withStoresLast(joined(earlier.body, later.body), premises),
           .finish = joined(earlier.finish, later.finish)};
  both.results.insert(both.results.end(), later.results.begin(), later.results.end());
  return keepsSchedules(earlier, later, both, match->link, premises) ? Homs{both} : Homs();
}

} // namespace mdh::fusion
