#include "runtime/regions/mirrors.h"

namespace mdh::runtime {
namespace {

/// A region with more mirrors than this is working through an array slice by slice.
constexpr size_t crowd = 64;
constexpr int64_t smallGap = 4096;

} // namespace

bool Mirror::hasRoomFor(const Allocation& allocation) const {
  return block.whole().holds(offsetsOf(allocation.span)) && (allocation.origin - origin) % keptAlignment == 0;
}

Mirror* Mirrors::firstIn(Span span) {
  const auto found = mirrors_.upper_bound(span.begin);
  return found != mirrors_.end() && !span.empty() && found->second.span.meets(span) ? &found->second : nullptr;
}

const Mirror* Mirrors::oldest() const {
  const auto found = std::ranges::min_element(mirrors_, {}, [](const auto& entry) { return entry.second.lastUse; });
  return found != mirrors_.end() ? &found->second : nullptr;
}

std::vector<Mirror*> Mirrors::byLastUse() {
  std::vector<Mirror*> all;
  all.reserve(mirrors_.size());
  for (auto& [end, mirror] : mirrors_)
    all.push_back(&mirror);
  std::ranges::sort(all, {}, [](const Mirror* mirror) { return std::pair(mirror->lastUse, mirror->span.begin); });
  return all;
}

/// Extends a span into a mirror close by, so that a loop over slices does not leave an allocation for each.
Span Mirrors::withNeighbour(Span span) {
  if (mirrors_.size() < crowd || firstIn(span) != nullptr)
    return span;
  const int64_t gap = std::max(smallGap, span.size());
  const auto above = mirrors_.upper_bound(span.begin);
  if (above != mirrors_.begin() && span.begin - std::prev(above)->first <= gap)
    span.begin = std::prev(above)->first - 1;
  else if (above != mirrors_.end() && above->second.span.begin - span.end <= gap)
    span.end = above->second.span.begin + 1;
  return span;
}

bool Mirrors::cover(const Allocation& allocation, uint64_t round, bool isTight) {
  Span span = isTight ? allocation.span : withNeighbour(allocation.span);
  if (Mirror* mirror = firstIn(span); mirror != nullptr && mirror->span.holds(span) && mirror->hasRoomFor(allocation)) {
    mirror->lastUse = round;
    return true;
  }
  std::vector<Mirror*> merged;
  Span before = Span::none();
  for (Mirror* mirror = firstIn(span); mirror != nullptr; mirror = firstIn({.begin = before.end, .end = span.end})) {
    mirror->lastUse = round;
    merged.push_back(mirror);
    before.include(mirror->span);
  }
  span.include(before);
  if (merged.size() == 1 && merged[0]->hasRoomFor(allocation)) {
    auto node = mirrors_.extract(before.end);
    node.key() = span.end;
    node.mapped().span = span;
    mirrors_.insert(std::move(node));
    return true;
  }

  // Steps that reach further each time must not move the array each time. So the room beyond grows with the moves.
  const Engine::Traits& device = place_.engine->traits();
  Span room = span;
  if (!merged.empty() && !isTight) {
    const int64_t grown = span.size() - before.size();
    const int64_t most = std::min(device.memoryBytes, device.largestAllocation);
    const int64_t spare = std::clamp<int64_t>(std::min(span.size() / 2, 4 * std::max(grown, merged[0]->spare)), 0,
                                              std::max<int64_t>(0, (most - span.size()) / 4));
    room.begin -= span.begin < before.begin ? spare : 0;
    room.end += span.end > before.end ? spare : 0;
  }
  const int64_t origin = room.begin - ((room.begin - allocation.origin) & (keptAlignment - 1));
  std::optional<DeviceBlock> block = place_.pool.take(room.end - origin, uploadLane);
  if (!block)
    return false;
  Mirror fresh{
      .span = span, .origin = origin, .block = std::move(*block), .spare = room.size() - span.size(), .lastUse = round};
  for (Mirror* old : merged) {
    move(*old, fresh);
    drop(*old);
  }
  mirrors_.emplace(span.end, std::move(fresh));
  return true;
}

void Mirrors::move(Mirror& from, Mirror& to) {
  const Span source = from.offsetsOf(from.span);
  const Span target = to.offsetsOf(from.span);
  Frontier predecessors;
  from.block.findHazards(source, false, predecessors);
  to.block.findHazards(target, true, predecessors);
  Timeline& timeline = place_.timeline;
  const Lane lane = timeline.pickLane(predecessors);
  timeline.order(lane, predecessors);
  place_.engine->copyWithin(lane, to.block.at(target.begin), from.block.at(source.begin), source.size());
  const Ticket ticket = timeline.mark(lane);
  from.block.note(source, false, ticket, timeline);
  to.block.note(target, true, ticket, timeline);
}

void Mirrors::drop(const Mirror& mirror) {
  place_.pool.giveBack(std::move(mirrors_.extract(mirror.span.end).mapped().block));
}

} // namespace mdh::runtime
