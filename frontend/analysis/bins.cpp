#include "frontend/analysis/bins.h"

#include <limits>
#include <numeric>

namespace mdh::analysis {
namespace {

std::int64_t constantOf(const Polynomial& position) {
  const auto found = std::ranges::find_if(position.terms(), [](const Term& term) { return term.atoms.empty(); });
  return found == position.terms().end() ? 0 : found->coefficient;
}

Polynomial dividedBy(const Polynomial& multiple, std::int64_t divisor) {
  std::vector<Term> terms = multiple.terms();
  for (Term& term : terms)
    term.coefficient /= divisor;
  return Polynomial(std::move(terms));
}

Polynomial positionOf(const Expr& target) { return Polynomial(target.operand(0)); }

/// `factor` and `shift` such that the position is `factor * key + shift`, if they are constants.
std::optional<std::pair<std::int64_t, std::int64_t>> inTermsOf(const Polynomial& key, const Polynomial& position,
                                                               std::int64_t guess) {
  std::int64_t factor = guess;
  for (const Term& term : key.terms())
    for (const Term& other : position.terms())
      if (!term.atoms.empty() && std::ranges::is_permutation(term.atoms, other.atoms))
        factor = other.coefficient / term.coefficient;
  const std::optional<std::int64_t> shift = (position - key * Polynomial(factor)).asConstant();
  return shift && factor != 0 ? std::optional(std::pair(factor, *shift)) : std::nullopt;
}

std::vector<Extent> extentsOf(const Buffer& buffer, const Nest& nest) {
  std::vector<Extent> extents;
  for (const Footprint& footprint : nest.footprints) {
    if (footprint.buffer != buffer)
      continue;
    Extent& extent = extents.emplace_back(
        Extent{footprint.when ? footprint.when : boolConstant(true), footprint.first, footprint.steps});
    for (const Footprint::Step& step : footprint.steps)
      extent.when = both(extent.when, less(indexConstant(0), step.count));
  }
  return extents;
}

void guardStart(Accumulator& result, Hom& hom, const Nest& nest) {
  const std::vector<Var> components = result.components();
  for (std::size_t at = 0; const auto& [buffer, subscripts] : result.targets()) {
    const Var& component = components[at++];
    const Expr position = flatIndex(buffer, subscripts);
    Expr exists = boolConstant(buffer->memory != Memory::Argument);
    for (const Extent& extent : extentsOf(buffer, nest))
      exists = either(
          exists, both(extent.when, both(lessEqual(extent.lowest(), position), lessEqual(position, extent.highest()))));
    const Var start = makeVar(buffer->name + "_start", component->type);
    hom.init.emplace_back(Let{start, select(exists, load(buffer, subscripts), zeroOf(component->type.scalar))});
    hom.init.emplace_back(Assign{component, start});
    const Scalar bits = integerOfSize(sizeOf(component->type.scalar), true);
    hom.finish.insert(hom.finish.begin(), If{notEqual(bitcast(bits, component), bitcast(bits, start)),
                                             {Store{buffer, subscripts, component}}});
  }
  result.target.reset();
  result.followerTargets.clear();
  result.writesOnlyChanges = false;
}

} // namespace

Expr Bins::binOf(const Expr& target) const {
  return dividedBy(positionOf(target) - Polynomial(residue), stride).toExpr() - first;
}

Bins binsFor(const Program& program, const std::vector<const UpdateForm*>& updates, bool takesAll,
             const ArgumentBuffers& buffers) {
  const Expr& model = updates.front()->target;
  const std::int64_t origin = constantOf(positionOf(model));
  std::int64_t stride = takesAll ? 1 : 0;
  for (const UpdateForm* update : updates) {
    const Polynomial distance = positionOf(update->target) - Polynomial(origin);
    for (const Term& term : distance.terms())
      stride = std::gcd(stride, term.coefficient);
  }
  stride = std::max<std::int64_t>(stride, 1);
  const Buffer buffer = buffers.withViews(model).as<Load>()->buffer;
  Bins bins{buffer, stride, ((origin % stride) + stride) % stride, makeVar(buffer->name + "_first", Scalar::Index),
            makeVar(buffer->name + "_bins", Scalar::Index)};
  for (std::size_t member = 0; member <= updates.front()->otherTargets.size(); ++member) {
    std::optional<std::pair<std::int64_t, std::int64_t>> place;
    const Expr element = updates.front()->targets()[member];
    const std::int64_t guess = stride * sizeOf(model.type().scalar) / sizeOf(element.type().scalar);
    for (const UpdateForm* update : updates) {
      const auto own =
          inTermsOf(Polynomial(bins.binOf(update->target) + bins.first), positionOf(update->targets()[member]), guess);
      if (!own || own != place.value_or(*own))
        throw Obstacle(Message::ScatteredUpdate, factsOf(program, model).location,
                       {factsOf(program, model).text,
                        "what is assigned with it does not move alike; give all the same subscript"});
      place = own;
    }
    const auto [factor, shift] = place.value_or(std::pair(0, 0));
    const Buffer view = buffers.withViews(element).as<Load>()->buffer;
    std::vector<Expr> subscripts(view->rank(), indexConstant(0));
    subscripts.back() = (Expr(bins.first) + bins.index) * indexConstant(factor) + indexConstant(shift);
    bins.targets.push_back(load(view, std::move(subscripts)));
  }
  return bins;
}

void defineBins(const Bins& bins, const Nest& nest, Setup& setup) {
  const std::int64_t far = std::numeric_limits<std::int64_t>::max() / 4;
  Expr lowest, highest;
  for (const Extent& extent : extentsOf(bins.buffer, nest)) {
    const Expr low = select(extent.when, extent.lowest(), indexConstant(far));
    const Expr high = select(extent.when, extent.highest(), indexConstant(-far));
    lowest = setup.name(lowest ? minOf(lowest, low) : low, "lowest");
    highest = setup.name(highest ? maxOf(highest, high) : high, "highest");
  }
  const Expr zero = indexConstant(0);
  if (!lowest) {
    setup.run({Let{bins.first, zero}, Let{bins.count, zero}});
    return;
  }
  const Expr first = floorOfQuotient(lowest + indexConstant(bins.stride - 1 - bins.residue), bins.stride);
  const Expr last = floorOfQuotient(highest - indexConstant(bins.residue), bins.stride);
  setup.run({Let{bins.first, select(lessEqual(first, last), first, zero)},
             Let{bins.count, maxOf(last - first + indexConstant(1), zero)}});
}

void guardStartsOfScans(Nest& nest) {
  for (Hom& hom : nest.homs)
    for (Accumulator& result : hom.results)
      if (result.isScan && result.writesOnlyChanges && !result.bins)
        guardStart(result, hom, nest);
}

} // namespace mdh::analysis
