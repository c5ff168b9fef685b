#include "frontend/fusion/draft.h"

#include "frontend/fusion/joins.h"
#include "ir/slice.h"
#include "ir/text.h"

#include <algorithm>
#include <map>

namespace mdh::fusion {

using namespace ir;

namespace {

struct Join {
  Homs (*apply)(Hom, Hom, Premises&);
  std::string_view description;
};

constexpr Join joins[] = {{joinIntoFinish, "a map in a finish"},
                          {joinIntoInit, "a map in an init"},
                          {joinBodies, "one pass"},
                          {joinCrossingSums, "sums of rows and columns in one pass"},
                          {inlineProducer, "a map in a view"}};

Nest copyOf(const Nest& nest) {
  Result<Nest> copy = parseNest(print(nest));
  MDH_CHECK(copy, copy.error().message);
  return std::move(*copy);
}

/// The arrays that some piece reads, or with `orWrites` touches at all. The two at `spared` do not count.
Arrays arraysInUse(const Draft& draft, bool orWrites, std::initializer_list<std::size_t> spared = {}) {
  Arrays arrays;
  for (std::size_t at = 0; at < draft.pieces.size(); ++at)
    for (const Access& access : accessesOf(draft.pieces[at].hom))
      if ((orWrites || access.reads) && std::ranges::count(spared, at) == 0)
        arrays.insert(draft.premises.arrayOf(access.element));
  return arrays;
}

/// An array loses all its stores or none, so that what is left tells what was omitted.
void dropDeadStores(Draft& draft) {
  const Arrays read = arraysInUse(draft, false);
  const auto drop = [&](const Stmt& stmt) -> std::optional<Block> {
    if (!isSharedStore(stmt))
      return std::nullopt;
    const std::size_t array = draft.premises.arrays.at(stmt.as<Store>()->buffer);
    return draft.premises.dead.contains(array) && !read.contains(array) ? std::optional(Block()) : std::nullopt;
  };
  for (Draft::Piece& piece : draft.pieces)
    for (Block* block : {&piece.hom.body, &piece.hom.finish})
      *block = withoutDeadCode(replaceStmts(*block, drop));
  std::erase_if(draft.pieces,
                [](const Draft::Piece& piece) { return std::ranges::none_of(accessesOf(piece.hom), &Access::writes); });
}

/// The result takes the place of the earlier piece.
bool join(Draft& draft, std::size_t earlier, std::size_t later) {
  const Draft::Piece first = draft.pieces[earlier], second = draft.pieces[later];
  const Arrays usedByOthers = arraysInUse(draft, true, {earlier, later});
  for (const auto& [apply, description] : joins) {
    Premises premises = draft.premises;
    std::erase_if(premises.dead, [&](std::size_t array) { return usedByOthers.contains(array); });
    const Homs homs = apply(first.hom, second.hom, premises);
    if (homs.empty() || !premises.guards.mayHold())
      continue;
    premises.dead = draft.premises.dead;
    draft.premises = std::move(premises);
    if (std::ranges::count(draft.joins, description) == 0)
      draft.joins.emplace_back(description);
    const auto place = [&](std::size_t at) { return draft.pieces.begin() + static_cast<std::ptrdiff_t>(at); };
    draft.pieces.erase(place(later));
    draft.pieces.erase(place(earlier));
    for (std::size_t at = 0; at < homs.size(); ++at)
      draft.pieces.insert(place(earlier + at), {homs[at], std::min(first.firstMember, second.firstMember),
                                                std::max(first.lastMember, second.lastMember)});
    dropDeadStores(draft);
    return true;
  }
  return false;
}

/// A hom may pass those before it with which it has no conflict.
bool joinAny(Draft& draft) {
  for (std::size_t later = 1; later < draft.pieces.size(); ++later)
    for (std::size_t earlier = later; earlier-- > 0;) {
      if (join(draft, earlier, later))
        return true;
      if (!draft.premises.conflictsOf(draft.pieces[earlier].hom, draft.pieces[later].hom).empty())
        break;
    }
  return false;
}

} // namespace

Draft draftOf(std::span<const Nest> nests, std::span<const Sequence::Use> uses, const std::set<std::string>& dead,
              bool isForGpu) {
  Draft draft;
  Premises& premises = draft.premises;
  premises.isForGpu = isForGpu;
  std::map<std::pair<std::string, Scalar>, std::size_t> named;
  for (const Sequence::Use& use : uses) {
    const std::size_t position = draft.members.size();
    const Nest& member = draft.members.emplace_back(copyOf(nests[use.nest]));
    premises.guards.learn(member);
    std::size_t argument = 0;
    for (const Buffer& buffer : member.buffers) {
      const std::string name = buffer->memory == Memory::Argument ? use.arrays.at(argument++) : "";
      std::size_t array = premises.arrays.size();
      if (!name.empty())
        array = named.try_emplace({name, buffer->element.scalar}, array).first->second;
      premises.arrays[buffer] = array;
      if (dead.contains(name))
        premises.dead.insert(array);
    }
    for (const Hom& hom : member.homs)
      draft.pieces.push_back({hom, position, position});
  }
  while (joinAny(draft)) {
  }
  return draft;
}

} // namespace mdh::fusion
