// The dependency graph of a device's commands. Each lane runs in order, so a command's predecessors come down to the
// latest one in each lane.
#pragma once

#include "runtime/engine.h"

#include <deque>

namespace mdh::runtime {

/// Stands for a lane's commands up to one of its markers.
struct Ticket {
  Lane lane = 0;
  uint64_t number = 0;
};

/// The latest ticket of each lane, among some.
struct Frontier {
  std::array<uint64_t, laneCount> numbers{};

  void include(Ticket ticket) { numbers[ticket.lane] = std::max(numbers[ticket.lane], ticket.number); }
};

class Timeline : Pinned {
public:
  explicit Timeline(Engine& engine) : engine_(engine) {}

  /// For kernels: a lane that ends with one of their predecessors, or else the one that is likely to be free first.
  [[nodiscard]] Lane pickLane(const Frontier& predecessors) const;
  /// Makes the lane's further commands wait for these.
  void order(Lane lane, const Frontier& predecessors);
  /// Waits if the host has run too far ahead of the lane.
  Ticket mark(Lane lane);

  void await(const Frontier& tickets);
  void finish(Lane lane);
  /// As far as the host has seen.
  [[nodiscard]] bool isDone(Ticket ticket) const { return ticket.number <= lanes_[ticket.lane].done; }

private:
  struct LaneState {
    uint64_t done = 0;
    std::deque<std::unique_ptr<Marker>> markers; ///< Those after `done`.
    Frontier ordered;                            ///< What its further commands wait for already.
    uint64_t lastMarked = 0;

    [[nodiscard]] uint64_t last() const { return done + markers.size(); }
  };

  void await(Ticket ticket);
  void retire(Ticket ticket);

  Engine& engine_;
  std::array<LaneState, laneCount> lanes_;
  uint64_t marks_ = 0;
};

/// The commands that may still be using some memory.
class PendingUses {
public:
  /// Adds those that a new access must follow.
  void findHazards(Span span, bool writes, Frontier& predecessors) const;
  /// For an access that follows its hazards.
  void note(Span span, bool writes, Ticket ticket, const Timeline& timeline);
  /// Narrows `free`, a span around an address, until no access in it has a hazard.
  void narrow(Span& free, int64_t address, bool writes, const Timeline& timeline) const;

private:
  struct Use {
    Span span;
    bool writes;
    Ticket ticket;
  };
  std::vector<Use> uses_;
};

} // namespace mdh::runtime
