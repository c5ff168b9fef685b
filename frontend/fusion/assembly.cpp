// From a draft to a nest. An array that is written gets a single buffer, and must lie apart from all others. The
// members' own guards have held by then, so they are not repeated.
#include "frontend/fusion/draft.h"
#include "ir/slice.h"
#include "ir/verify.h"

#include <algorithm>
#include <map>

namespace mdh::fusion {

using namespace ir;

namespace {

using Place = Fusion::Place;

/// The same element through another view of its array, or nothing.
Expr through(const Buffer& view, const Expr& element, Guards& guards) {
  const Buffer& own = element.as<Load>()->buffer;
  const auto mayBeEqual = [&](const Expr& lhs, const Expr& rhs) { return guards.guess(lhs - rhs).value_or(0) == 0; };
  Expr near = load(view, std::vector(view->rank(), indexConstant(0)));
  Expr distance = positionOf(element) - positionOf(near);
  if (std::ranges::equal(own->strides, view->strides, mayBeEqual)) {
    for (std::size_t at = 0; at < view->rank(); ++at)
      guards.requireEqual(own->strides[at], view->strides[at], "the members' strides differ");
    distance = positionOf(load(own, near.operands())) - positionOf(near);
    near = load(view, element.operands());
  }
  return shifted(near, Polynomial(distance).toExpr());
}

/// The footprints of a buffer that the homs never read, if each store to it runs at every point.
std::optional<std::vector<Footprint>> overwritesOf(const Buffer& buffer, const std::vector<Hom>& homs) {
  std::vector<Footprint> footprints;
  std::size_t accesses = 0;
  for (const Hom& hom : homs) {
    accesses += std::ranges::count(accessesOf(hom), buffer, &Access::buffer);
    for (const Block* block : {&hom.body, &hom.finish}) {
      const Dimensions dimensions = block == &hom.body ? hom.dimensions : dimensionsOf(hom, false);
      for (const Stmt& stmt : *block)
        if (const auto* store = stmt.as<Store>(); store && store->buffer == buffer && hom.constraints.empty() &&
                                                  isAffine(positionOf(elementOf(*store)), dimensions, variablesOf(hom)))
          footprints.push_back(
              footprintOf({buffer, store->subscripts}, dimensions, Footprint::Use::Overwrite, hom.when));
    }
  }
  return footprints.size() == accesses ? std::optional(footprints) : std::nullopt;
}

VarSet variablesUsedBy(const Nest& nest) {
  VarSet used;
  const auto add = [&](const Expr& expr) { used.merge(variablesIn(expr)); };
  for (const Buffer& buffer : nest.buffers) {
    add(buffer->offset);
    std::ranges::for_each(buffer->strides, add);
    std::ranges::for_each(buffer->shape, add);
  }
  for (const Footprint& footprint : nest.footprints) {
    std::ranges::for_each(std::array{footprint.when, footprint.first}, add);
    for (const auto& [count, stride] : footprint.steps)
      std::ranges::for_each(std::array{count, stride}, add);
  }
  for (const Hom& hom : nest.homs) {
    add(hom.when);
    std::ranges::for_each(hom.dimensions, add, &Dimension::extent);
    std::ranges::for_each(hom.constraints, add);
    std::ranges::for_each(accessesOf(hom), add, &Access::element);
    for (const Block* block : {&hom.init, &hom.body, &hom.finish})
      used.merge(readIn(*block));
    for (const Accumulator& result : hom.results) {
      add(result.bins ? result.bins->extent : Expr());
      used.merge(readIn(result.user ? result.user->code() : Block()));
    }
  }
  return used;
}

class Assembly {
public:
  explicit Assembly(Draft draft) : draft_(std::move(draft)), premises_(draft_.premises), nest_(fusion_.nest) {}

  std::optional<Fusion> run() {
    for (const Draft::Piece& piece : draft_.pieces)
      nest_.homs.push_back(piece.hom);
    for (const auto& [array, views] : findViews()) {
      const bool isWritten = std::ranges::any_of(views, &View::isWritten);
      if (isWritten || premises_.shared.contains(array)) {
        addArray(array, views);
        continue;
      }
      for (const View& view : views)
        addArray(array, {view});
    }
    nest_.buffers.insert(nest_.buffers.end(), premises_.temporaries.begin(), premises_.temporaries.end());
    addOverlapChecks();
    addValues();
    for (const Nest& member : draft_.members)
      nest_.name += (nest_.name.empty() ? "" : "+") + member.name;
    nest_.location = draft_.members.front().location;
    fusion_.joins = draft_.joins;
    // A guess may make one array of two that a member's own guards keep apart, and so break a rule of its hom.
    return premises_.guards.mayHold() && !verify(nest_) ? std::optional(fusion_) : std::nullopt;
  }

private:
  struct View {
    Buffer buffer;
    Place place;
    std::size_t value = 0;
    bool isWritten = false;
  };

  /// Of the buffers that the members' homs touch, by their arrays.
  std::map<std::size_t, std::vector<View>> findViews() const {
    std::map<std::size_t, std::vector<View>> views;
    for (std::size_t at = 0; at < draft_.members.size(); ++at) {
      const Nest& member = draft_.members[at];
      std::unordered_map<Buffer, bool> isWritten;
      for (const Hom& hom : member.homs)
        for (const Access& access : accessesOf(hom))
          isWritten[access.buffer()] |= access.writes;
      std::size_t value = member.parameters.size();
      for (std::size_t position = 0; position < member.buffers.size(); ++position) {
        const Buffer& buffer = member.buffers[position];
        if (isWritten.contains(buffer))
          views[premises_.arrays.at(buffer)].push_back({buffer, {at, position}, value, isWritten.at(buffer)});
        value += buffer->memory == Memory::Argument ? 1 : 0;
      }
    }
    return views;
  }

  bool isInUse(const Buffer& buffer) const {
    return std::ranges::any_of(
        nest_.homs, [&](const Hom& hom) { return std::ranges::count(accessesOf(hom), buffer, &Access::buffer) > 0; });
  }

  template <class Visit> void forEachFootprint(const std::vector<View>& views, const Visit& visit) const {
    for (const View& view : views) {
      const std::vector<Footprint>& footprints = draft_.members[view.place.member].footprints;
      for (std::size_t at = 0; at < footprints.size(); ++at)
        if (footprints[at].buffer == view.buffer)
          visit(footprints[at], Place{view.place.member, at});
    }
  }

  void addArray(std::size_t array, const std::vector<View>& views) {
    for (const View& view : std::span(views).subspan(1))
      fusion_.ties.push_back({views.front().place, view.place});
    const View& kept = *std::ranges::max_element(
        views, {}, [&](const View& view) { return isInUse(view.buffer) ? view.buffer->rank() + 1 : 0; });
    if (!isInUse(kept.buffer)) {
      forEachFootprint(views, [&](const Footprint& footprint, Place place) {
        if (footprint.use != Footprint::Use::Read)
          fusion_.omissions.push_back({place, array});
      });
      return;
    }
    nest_.buffers.push_back(kept.buffer);
    if (kept.buffer->memory != Memory::Argument)
      return;
    addresses_.push_back({kept.place.member, kept.value});
    for (Hom& hom : nest_.homs)
      hom = mapElements(hom, [&](const Expr& element) {
        const Buffer& own = element.as<Load>()->buffer;
        if (own == kept.buffer || std::ranges::count(views, own, &View::buffer) == 0)
          return element;
        const Expr moved = through(kept.buffer, element, premises_.guards);
        premises_.guards.require(boolConstant(bool(moved)), "an array has two views");
        return moved ? moved : element;
      });
    // A device need not fetch what only the members passed to each other.
    if (const auto overwrites = overwritesOf(kept.buffer, nest_.homs))
      nest_.footprints.insert(nest_.footprints.end(), overwrites->begin(), overwrites->end());
    else
      forEachFootprint(views, [&](const Footprint& footprint, Place /*place*/) {
        nest_.footprints.emplace_back(footprint).buffer = kept.buffer;
      });
  }

  void addOverlapChecks() {
    for (const Buffer& first : nest_.buffers)
      for (auto second = nest_.buffers.begin(); *second != first; ++second)
        if (first->memory == Memory::Argument && (*second)->memory == Memory::Argument &&
            (hasWrittenFootprint(nest_, first) || hasWrittenFootprint(nest_, *second)))
          nest_.overlapChecks.push_back({*second, first});
  }

  /// What a member's setup finds in memory or in a loop becomes a parameter, so no pass over the data runs twice.
  void addValues() {
    std::vector<std::pair<Var, Place>> given;
    for (std::size_t at = 0; at < draft_.members.size(); ++at) {
      const Nest& member = draft_.members[at];
      std::size_t value = 0;
      for (const Var& parameter : member.parameters)
        given.emplace_back(parameter, Place{at, value++});
      value += std::ranges::count(member.buffers, Memory::Argument, &BufferNode::memory);
      VarSet changing;
      for (const Stmt& stmt : member.setup)
        if (const auto* declare = stmt.as<Declare>()) {
          changing.insert(declare->var);
          given.emplace_back(declare->var, Place{at, value++});
        } else if (const auto* let = stmt.as<Let>()) {
          if (readsMemory(let->value) || usesAny(let->value, changing))
            given.emplace_back(let->var, Place{at, value});
          else
            nest_.setup.push_back(stmt);
          ++value;
        }
    }
    append(nest_.setup, premises_.guards.statements());
    VarSet used = variablesUsedBy(nest_);
    nest_.setup = withoutDeadCode(nest_.setup, used);
    used.merge(readIn(nest_.setup));
    for (const auto& [variable, place] : given)
      if (used.contains(variable)) {
        nest_.parameters.push_back(variable);
        fusion_.arguments.push_back(place);
      }
    fusion_.arguments.insert(fusion_.arguments.end(), addresses_.begin(), addresses_.end());
  }

  Draft draft_;
  Premises& premises_;
  Fusion fusion_;
  Nest& nest_;
  std::vector<Place> addresses_;
};

} // namespace

std::optional<Fusion> assemble(Draft draft) { return Assembly(std::move(draft)).run(); }

} // namespace mdh::fusion
