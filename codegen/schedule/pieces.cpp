// An axis is free if its extent is unknown anyway and its buffers can move. Any other takes a constant from the
// kernels or adds an offset, so it is opened only where devices or a small memory are likely to need it.
#include "codegen/schedule/pieces.h"

#include "codegen/schedule/accesses.h"
#include "codegen/schedule/domain.h"
#include "ir/polynomial.h"
#include "ir/views.h"

#include <limits>

namespace mdh::codegen {
namespace {

using namespace ir;
using Strides = std::vector<std::pair<Buffer, Expr>>;

/// Schedules unroll and fuse dimensions that they know to be shorter.
constexpr std::int64_t longExtent = 32;

Block codeOf(const Hom& hom) {
  Block code = joined(joined(hom.init, hom.body), hom.finish);
  for (const Accumulator& result : hom.results)
    for (const Element& target : result.targets())
      named(code, "target", load(target.buffer, target.subscripts));
  for (const Expr& constraint : hom.constraints)
    named(code, "inside", constraint);
  return code;
}

class AxisChooser {
public:
  explicit AxisChooser(const Hom& hom) : hom_(hom), code_(codeOf(hom)), varying_(variablesOf(hom)) {
    forEachAccess(code_, [&](const Element& element, bool) { noteLeader(element); });
  }

  std::vector<PieceAxis> axes() const {
    std::vector<PieceAxis> axes;
    std::vector<const Dimension*> longConcatenated;
    for (const Dimension& dimension : hom_.dimensions)
      if (!dimension.reduced && isLong(dimension))
        longConcatenated.push_back(&dimension);
    if (longConcatenated.size() > 1) // The second serves where the first is a batch of one, unless it has the lanes.
      longConcatenated.resize(longConcatenated.size() > 2 ? 2 : 1);
    for (const Dimension& dimension : hom_.dimensions) {
      const std::optional<Strides> strides = stridesOf(dimension);
      const bool isNeeded = leaders_.contains(dimension.index) || contains(longConcatenated, &dimension) ||
                            (longConcatenated.empty() && axes.empty());
      if (mayCut(dimension) && isLong(dimension) && (isNeeded || (strides && !asInteger(dimension.extent))))
        axes.push_back(axisOf(dimension, strides));
    }
    for (const Dimension& dimension : hom_.dimensions)
      if (axes.empty() && mayCut(dimension))
        axes.push_back(axisOf(dimension, stridesOf(dimension)));
    return axes;
  }

private:
  static bool isLong(const Dimension& dimension) {
    return asInteger(dimension.extent).value_or(longExtent) >= longExtent;
  }
  static bool isTrivial(const Dimension& dimension) { return asInteger(dimension.extent).value_or(2) < 2; }

  /// Terms that must keep their order can be cut only along the outermost reduced dimension.
  bool mayCut(const Dimension& dimension) const {
    const bool isOrdered =
        std::ranges::any_of(hom_.results, [](const Accumulator& result) { return result.user || result.isScan; });
    const auto outermost =
        std::ranges::find_if(hom_.dimensions, [](const Dimension& each) { return each.reduced && !isTrivial(each); });
    return !isTrivial(dimension) && (!dimension.reduced || !isOrdered || &*outermost == &dimension);
  }

  /// Only a cut of its slowest dimension makes an array take less room on a device.
  void noteLeader(const Element& element) {
    const Access access = accessOf(load(element.buffer, element.subscripts), hom_.dimensions);
    std::vector<std::size_t> moving;
    for (std::size_t at = 0; at < hom_.dimensions.size(); ++at)
      if (access.moves(at))
        moving.push_back(at);
    sortBy(moving, [&](std::size_t at) {
      const std::int64_t stride = access.strides[at] ? asInteger(access.strides[at]).value_or(0) : 0;
      return std::pair(subscriptUsing(load(element.buffer, element.subscripts), hom_.dimensions[at]),
                       stride > 0    ? -stride
                       : stride == 0 ? std::numeric_limits<std::int64_t>::min()
                                     : stride);
    });
    if (moving.size() > 1)
      leaders_.insert(hom_.dimensions[moving.front()].index);
  }

  /// None unless the index only subscripts, with one stride in all accesses of a buffer.
  std::optional<Strides> stridesOf(const Dimension& dimension) const {
    bool isFree = !usesAsValue(code_, dimension.index);
    Strides strides;
    forEachAccess(code_, [&](const Element& element, bool) {
      const Expr address = withoutSharedLoads(flatIndex(element.buffer, element.subscripts));
      const std::optional<Polynomial> stride = Polynomial(address).coefficientOf(dimension.index);
      const auto known = std::ranges::find(strides, element.buffer, &Strides::value_type::first);
      isFree = isFree && stride && isUniform(stride->toExpr(), element) &&
               (known == strides.end() || Polynomial(known->second) == *stride);
      if (isFree && stride && known == strides.end())
        strides.emplace_back(element.buffer, stride->toExpr());
    });
    std::erase_if(strides, [](const auto& entry) { return isNumber(entry.second, 0); });
    return isFree ? std::optional(strides) : std::nullopt;
  }

  /// A variable that the access itself lacks stands for a load.
  bool isUniform(const Expr& stride, const Element& element) const {
    const VarSet own = variablesIn(flatIndex(element.buffer, element.subscripts));
    return isSpeculatable(stride) && std::ranges::all_of(variablesIn(stride), [&](const Var& variable) {
             return own.contains(variable) && !varying_.contains(variable);
           });
  }

  static PieceAxis axisOf(const Dimension& dimension, const std::optional<Strides>& strides) {
    const std::string& name = dimension.index->name;
    return {.reduced = dimension.reduced,
            .whole = dimension.extent,
            .index = dimension.index,
            .count = indexVar(name + "_count"),
            .first = strides ? Var() : indexVar(name + "_first"),
            .strides = strides.value_or(Strides())};
  }

  const Hom& hom_;
  Block code_;
  VarSet varying_, leaders_;
};

} // namespace

std::vector<PieceAxis> openAxes(Hom& hom) {
  const std::vector<PieceAxis> axes = AxisChooser(hom).axes();
  for (const PieceAxis& axis : axes) {
    std::ranges::find(hom.dimensions, axis.index, &Dimension::index)->extent = axis.count;
    if (axis.first)
      moveIndex(hom, axis.index, axis.first);
  }
  return axes;
}

} // namespace mdh::codegen
