// Only the choice of the cuts is a guess. Any one-to-one map of the points keeps each hom's meaning, and guards show
// that the two then have the same addresses.
#include "frontend/fusion/alignment.h"

#include <algorithm>
#include <ranges>

namespace mdh::fusion {

using namespace ir;

namespace {

constexpr std::string_view otherLayout = "the members see an array in different ways";

/// The dimensions by their apparent stride, the largest first; none unless the element is affine and moves with each.
std::optional<Dimensions> orderIn(const Expr& element, Dimensions dimensions, const VarSet& varying) {
  const std::optional<Affine> position = affineOf(positionOf(element), dimensions, varying);
  if (!position || std::ranges::any_of(position->slopes, &Polynomial::isZero))
    return std::nullopt;
  std::unordered_map<Var, std::tuple<std::ptrdiff_t, std::size_t, std::int64_t>> sizes;
  for (std::size_t at = 0; at < dimensions.size(); ++at) {
    const Var& index = dimensions[at].index;
    const auto subscript =
        std::ranges::find_if(element.operands(), [&](const Expr& each) { return uses(each, index); });
    const Polynomial::Term& term = position->slopes[at].terms().front();
    sizes[index] = {element.operands().end() - subscript, term.atoms.size(), std::abs(term.coefficient)};
  }
  std::ranges::sort(dimensions, std::greater(), [&](const Dimension& each) { return sizes.at(each.index); });
  return dimensions;
}

using Cuts = std::vector<Match::Cut>;

/// Tries each way to share out `parts` in order. It keeps the one in which most extents and names agree, and among
/// equals that which cuts the outer dimensions most, as a loop over all pixels and one over the channels does.
class CutSearch {
public:
  explicit CutSearch(const Guards& guards) : guards_(guards) {}

  void search(std::span<const Dimension> wholes, std::span<const Dimension> parts, int score) {
    if (wholes.empty()) {
      if (parts.empty() && score >= bestScore_) {
        best = cuts_;
        bestScore_ = score;
      }
      return;
    }
    const Dimension& whole = wholes.front();
    for (std::size_t count = 1; count + wholes.size() <= parts.size() + 1; ++count) {
      const Dimensions taken(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(count));
      const std::optional<std::int64_t> excess = guards_.guess(whole.extent - pointsOf(taken));
      if (excess.value_or(0) != 0)
        continue;
      const bool isNamesake = count == 1 && taken.front().index->name == whole.index->name;
      cuts_.push_back({whole, taken});
      search(wholes.subspan(1), parts.subspan(count), score + (excess ? 2 : 0) + (isNamesake ? 1 : 0));
      cuts_.pop_back();
    }
  }

  std::optional<Cuts> best;

private:
  const Guards& guards_;
  Cuts cuts_;
  int bestScore_ = 0;
};

struct Walk {
  Expr element;
  Dimensions order;
};

std::vector<Walk> walksOf(const Level& level) {
  const VarSet varying = variablesOf(level.hom);
  std::vector<Walk> walks;
  for (const Access& access : accessesOf(level.hom))
    if (const std::optional<Dimensions> order = orderIn(access.element, level.dimensions, varying);
        order && access.isInBody == level.isBody)
      walks.push_back({access.element, *order});
  return walks;
}

void applyCuts(const Cuts& cuts, Hom& coarse, Guards& guards) {
  Substitution indices;
  for (const auto& [whole, parts] : cuts) {
    guards.requireEqual(whole.extent, pointsOf(parts), "the members' extents differ");
    Expr index = indexConstant(0);
    for (const Dimension& part : parts)
      index = index * part.extent + part.index;
    indices[whole.index] = index;
  }
  coarse = substitute(coarse, indices);
}

/// As a stencil's neighbours do. The guards would then ask for a stride of zero.
bool liesInAnotherRow(const Expr& element, const Expr& anchor, const Guards& guards) {
  const std::size_t rank = anchor.operands().size();
  for (std::size_t at = 0; element.operands().size() == rank && at + 1 < rank; ++at)
    if (guards.guess(element.operand(at) - anchor.operand(at)).value_or(0) != 0)
      return true;
  return false;
}

/// Each stride must exceed all that the smaller ones reach, and the smallest the `width` of one point's elements.
void requireDistinctPoints(const Expr& element, const Dimensions& order, std::int64_t width, Guards& guards) {
  const Polynomial position(positionOf(element));
  Expr reach = indexConstant(width);
  for (const Dimension& dimension : std::views::reverse(order)) {
    Expr stride = position.coefficientOf(dimension.index)->toExpr();
    if (const std::optional<std::int64_t> known = asInteger(stride))
      stride = indexConstant(std::abs(*known));
    guards.requireAtMost(reach, stride, "two points may share an element");
    reach = Polynomial(reach + stride * (dimension.extent - indexConstant(1))).toExpr();
  }
}

} // namespace

Arrays Premises::conflictsOf(const Hom& first, const Hom& second) const {
  Arrays touched, written, conflicts;
  for (const Access& access : accessesOf(first)) {
    touched.insert(arrayOf(access.element));
    if (access.writes)
      written.insert(arrayOf(access.element));
  }
  for (const Access& access : accessesOf(second))
    if ((access.writes ? touched : written).contains(arrayOf(access.element)))
      conflicts.insert(arrayOf(access.element));
  return conflicts;
}

Expr shifted(const Expr& element, const Expr& distance) {
  if (asInteger(distance) == 0)
    return element;
  const Buffer& view = element.as<Load>()->buffer;
  if (view->rank() == 0 || (view->memory == Memory::Argument && asInteger(view->strides.back()) != 1))
    return {};
  std::vector<Expr> subscripts = element.operands();
  subscripts.back() = subscripts.back() + distance;
  return load(view, subscripts);
}

std::optional<Match> matchDimensions(const Level& fine, const Level& coarse, const Arrays& candidates,
                                     Premises& premises) {
  const std::vector<Walk> coarseWalks = walksOf(coarse);
  for (const Walk& own : walksOf(fine)) {
    const std::size_t array = premises.arrayOf(own.element);
    const auto other =
        std::ranges::find(coarseWalks, array, [&](const Walk& walk) { return premises.arrayOf(walk.element); });
    if (other == coarseWalks.end() || (!candidates.empty() && !candidates.contains(array)))
      continue;
    CutSearch cuts(premises.guards);
    cuts.search(other->order, own.order, 0);
    if (!cuts.best)
      return std::nullopt;
    premises.shared.insert(array);
    applyCuts(*cuts.best, coarse.hom, premises.guards);
    return Match{*cuts.best, own.element};
  }
  return std::nullopt;
}

bool alignArray(std::size_t array, const Dimensions& dimensions, Hom& first, Hom& second, Premises& premises) {
  VarSet varying = variablesOf(first);
  varying.merge(variablesOf(second));
  std::vector<Expr> elements;
  for (const Hom* hom : {&first, &second})
    for (const Access& access : accessesOf(*hom))
      if (premises.arrayOf(access.element) == array)
        elements.push_back(access.element);
  const Expr anchor = elements.front();
  const std::optional<Dimensions> order = orderIn(anchor, dimensions, varying);
  if (!order)
    return false;
  const Affine wanted = *affineOf(positionOf(anchor), dimensions, varying);

  Guards& guards = premises.guards;
  std::unordered_map<Expr, Expr> spellings;
  std::int64_t lowest = 0, highest = 0; // The members of a struct lie a little apart.
  for (const Expr& element : elements) {
    const std::optional<Affine> found = affineOf(positionOf(element), dimensions, varying);
    if (!found || liesInAnotherRow(element, anchor, guards))
      return false;
    for (std::size_t at = 0; at < dimensions.size(); ++at)
      guards.requireEqual(found->slopes[at].toExpr(), wanted.slopes[at].toExpr(), otherLayout);
    const Expr distance = (found->base - wanted.base).toExpr();
    const std::int64_t member = guards.guess(distance).value_or(0);
    guards.requireEqual(distance, indexConstant(member), otherLayout);
    lowest = std::min(lowest, member);
    highest = std::max(highest, member);
    spellings[element] = shifted(anchor, indexConstant(member));
    if (!spellings[element])
      return false;
  }
  requireDistinctPoints(anchor, *order, highest - lowest + 1, guards);
  for (Hom* hom : {&first, &second})
    *hom = mapElements(*hom, [&](const Expr& each) { return spellings.contains(each) ? spellings.at(each) : each; });
  return true;
}

std::optional<Match> align(const Level& fine, const Level& coarse, Premises& premises) {
  const Arrays conflicts = premises.conflictsOf(fine.hom, coarse.hom);
  for (const Level* level : {&fine, &coarse})
    for (const Access& access : accessesOf(level->hom))
      if (access.isInBody != level->isBody && conflicts.contains(premises.arrayOf(access.element)))
        return std::nullopt;
  std::optional<Match> match = matchDimensions(fine, coarse, conflicts, premises);
  if (!match)
    return std::nullopt;
  for (const std::size_t array : conflicts)
    if (!alignArray(array, fine.dimensions, fine.hom, coarse.hom, premises))
      return std::nullopt;
  premises.requireToRun(fine.hom);
  premises.requireToRun(coarse.hom);
  fine.hom.when = coarse.hom.when = {};
  return match;
}

} // namespace mdh::fusion
