#include "frontend/fusion/joins.h"

#include "frontend/fusion/forwarding.h"
#include "frontend/fusion/traits.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

/// A product that no longer folds in place must take all its terms in one go, or keep partial results in memory. These
/// are the terms that a CPU takes at once anyway: of a packed panel, of a window, and of rows that come from memory.
/// Beyond them a pass over the output is small beside the product.
constexpr std::int64_t termsInPanel = 256, termsInWindow = 1024, termsInStream = 64;
/// An operand is streamed if it has fewer uses than the first, and more elements than the second.
constexpr std::int64_t usesOfPanel = 64, cachedElements = 1 << 16;
/// Shorter rows have schedules of their own, for one result and no other store.
constexpr std::int64_t shortestSharedRow = 64;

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

void requireFewTerms(const Hom& product, Guards& guards) {
  const Dimensions reduced = dimensionsOf(product, true);
  const Expr terms = pointsOf(reduced);
  guards.requireAtMost(terms, indexConstant(reduced.size() == 1 ? termsInPanel : termsInWindow), wouldLose);
  for (const Access& operand : reduced.size() == 1 ? accessesOf(product.body) : std::vector<Access>()) {
    const auto [moving, resting] = splitByUse(product.dimensions, operand.element);
    guards.require(either(either(lessEqual(terms, indexConstant(termsInStream)),
                                 lessEqual(indexConstant(usesOfPanel), pointsOf(resting))),
                          lessEqual(pointsOf(moving), indexConstant(cachedElements))),
                   wouldLose);
  }
}

bool keepsSchedule(const Hom& fold, const Hom& map, Premises& premises) {
  if (isProduct(fold) && foldsInPlace(fold))
    requireFewTerms(fold, premises.guards);
  // A CPU streams rows only into targets. A heavy map took it a tenth longer in a `finish` than in a pass of its own.
  return premises.isForGpu || !(isHeavy(map.body) || (combinesRows(fold) && foldsInPlace(fold)));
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
  if (isMap(both))
    return true;
  const bool streamsRows = combinesRows(both);
  if (!streamsRows && !dimensionsOf(both, false).empty())
    premises.guards.requireAtMost(indexConstant(shortestSharedRow), pointsOf(dimensionsOf(both, true)), wouldLose);
  const auto stopsStreaming = [&](const Hom& one) { return isMap(one) || (foldsInPlace(one) && !foldsInPlace(both)); };
  return premises.isForGpu ||
         !(hasBorders(both) || (streamsRows && (stopsStreaming(earlier) || stopsStreaming(later))));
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
    if (result.writesOnlyChanges || replacesNan(result.op))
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
