#include "frontend/fusion/traits.h"

#include <algorithm>

namespace mdh::fusion {

using namespace ir;

namespace {

constexpr std::int64_t widestStruct = 8, fewRows = 8;

std::vector<Expr> streamsOf(const Hom& hom) {
  std::vector<Expr> streams;
  for (const Access& access : accessesOf(hom.body))
    if (usesAny(access.element, dimensionsOf(hom, true)))
      streams.push_back(access.element);
  return streams;
}

} // namespace

bool isMap(const Hom& hom) {
  return hom.results.empty() && hom.constraints.empty() && hom.init.empty() && hom.finish.empty() &&
         dimensionsOf(hom, true).empty() && !hasLoops(hom.body);
}

bool isFold(const Hom& hom) {
  return !hom.results.empty() &&
         std::ranges::none_of(hom.results, [](const Accumulator& result) { return result.isScan || result.bins; });
}

bool isProduct(const Hom& hom) {
  const std::vector<Expr> streams = streamsOf(hom);
  const auto reuses = [&](const Expr& moving, const Expr& resting) {
    return std::ranges::any_of(dimensionsOf(hom, false), [&](const Dimension& dimension) {
      return uses(moving, dimension.index) && !uses(resting, dimension.index);
    });
  };
  return categoryOf(hom) == Category::Convolution || std::ranges::any_of(streams, [&](const Expr& first) {
           return std::ranges::any_of(
               streams, [&](const Expr& second) { return reuses(first, second) && reuses(second, first); });
         });
}

bool combinesRows(const Hom& hom) {
  const Dimensions reduced = dimensionsOf(hom, true);
  if (reduced.size() != 1 || asInteger(reduced[0].extent).value_or(fewRows + 1) <= fewRows || isProduct(hom))
    return false;
  return std::ranges::any_of(
      streamsOf(hom), [&](const Expr& stream) { return isTransposed(stream, hom.dimensions, reduced[0].index); });
}

bool foldsInPlace(const Hom& hom) {
  return hom.finish.empty() &&
         std::ranges::all_of(hom.results, [](const Accumulator& result) { return result.target.has_value(); });
}

bool hasBorders(const Hom& hom) {
  return anyNode(hom.body, [&](const Expr& node) {
    const bool decides = node.type() == Scalar::Bool || node.is(Op::Min) || node.is(Op::Max) || node.is(Op::Rem);
    return decides && !readsMemory(node) && usesAny(node, hom.dimensions);
  });
}

bool hasLoops(const Block& block) { return anyStmt(block, isLoop); }

bool isHeavy(const Block& block) {
  return anyNode(block, [](const Expr& node) {
    if (!node.as<Call>())
      return node.is(Op::Div) || node.is(Op::Rem);
    return !isCallOf(node, "fabs") && !isCallOf(node, "fmin") && !isCallOf(node, "fmax");
  });
}

Var contiguousDimensionOf(const Expr& element, const Dimensions& dimensions) {
  const Polynomial position(positionOf(element));
  Var nearest;
  std::int64_t distance = widestStruct + 1;
  for (const Dimension& dimension : dimensions) {
    const std::optional<Polynomial> slope = position.coefficientOf(dimension.index);
    const std::int64_t step = slope ? std::abs(slope->asConstant().value_or(0)) : 0;
    if (step != 0 && step < distance) {
      nearest = dimension.index;
      distance = step;
    }
  }
  return nearest;
}

bool isTransposed(const Expr& element, const Dimensions& dimensions, const Var& lanes) {
  const Var own = contiguousDimensionOf(element, dimensions);
  return lanes && own && own != lanes && uses(element, lanes);
}

} // namespace mdh::fusion
