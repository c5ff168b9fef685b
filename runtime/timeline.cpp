#include "runtime/timeline.h"

namespace mdh::runtime {
namespace {

/// For each lane. It bounds the memory of a long loop, and still hides a millisecond of the host's work.
constexpr size_t mostMarkers = 128;

} // namespace

Lane Timeline::pickLane(const Frontier& predecessors) const {
  const auto costOf = [&](Lane lane) -> uint64_t {
    const LaneState& state = lanes_[lane];
    if (state.markers.empty())
      return 1;
    return predecessors.numbers[lane] == state.last() ? 0 : 1 + state.lastMarked;
  };
  Lane best = 0;
  for (Lane lane = 1; lane < kernelLanes; ++lane)
    best = costOf(lane) < costOf(best) ? lane : best;
  return best;
}

void Timeline::order(Lane lane, const Frontier& predecessors) {
  Frontier& ordered = lanes_[lane].ordered;
  for (Lane other = 0; other < laneCount; ++other) {
    const uint64_t number = predecessors.numbers[other];
    if (other == lane || number <= std::max(lanes_[other].done, ordered.numbers[other]))
      continue;
    lanes_[other].markers[number - lanes_[other].done - 1]->holdBack(lane);
    ordered.numbers[other] = number;
  }
}

Ticket Timeline::mark(Lane lane) {
  LaneState& state = lanes_[lane];
  state.markers.push_back(engine_.mark(lane));
  state.lastMarked = ++marks_;
  if (state.markers.size() > mostMarkers)
    await(Ticket{.lane = lane, .number = state.done + (mostMarkers / 2)});
  return {.lane = lane, .number = state.last()};
}

void Timeline::await(Ticket ticket) {
  if (isDone(ticket))
    return;
  LaneState& state = lanes_[ticket.lane];
  state.markers[ticket.number - state.done - 1]->await();
  retire(ticket);
}

void Timeline::await(const Frontier& tickets) {
  for (Lane lane = 0; lane < laneCount; ++lane)
    await(Ticket{.lane = lane, .number = tickets.numbers[lane]});
}

void Timeline::finish(Lane lane) {
  engine_.finish(lane);
  retire({.lane = lane, .number = lanes_[lane].last()});
}

void Timeline::retire(Ticket ticket) {
  for (LaneState& state = lanes_[ticket.lane]; state.done < ticket.number; ++state.done) {
    state.markers.front()->confirm();
    state.markers.pop_front();
  }
}

void PendingUses::findHazards(Span span, bool writes, Frontier& predecessors) const {
  for (const Use& use : uses_)
    if ((writes || use.writes) && use.span.meets(span))
      predecessors.include(use.ticket);
}

void PendingUses::note(Span span, bool writes, Ticket ticket, const Timeline& timeline) {
  std::erase_if(uses_, [&](const Use& use) {
    const bool isSuperseded = writes || (!use.writes && use.ticket.lane == ticket.lane);
    return timeline.isDone(use.ticket) || (isSuperseded && span.holds(use.span));
  });
  uses_.push_back({.span = span, .writes = writes, .ticket = ticket});
}

void PendingUses::narrow(Span& free, int64_t address, bool writes, const Timeline& timeline) const {
  for (const Use& use : uses_)
    if ((writes || use.writes) && !timeline.isDone(use.ticket))
      free.avoid(use.span, address);
}

} // namespace mdh::runtime
