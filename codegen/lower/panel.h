// Copies of operands in local memory: packed panels on a CPU, shared tiles on a GPU.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

/// The layout is [steps of concatenated axes][other axes][fast axis], so that all one register tile reads lies
/// together. Positions beyond the end of a concatenated axis repeat the last real one: reading needs no edge case.
class Panel {
public:
  /// Adds the panel's memory to the kernel.
  Panel(Tiling& tiling, const Staging& staging, bool isDouble);

  const Staging& staging() const { return staging_; }

  /// Says which part of the operand the panel holds from here on, and in which half.
  void holds(const Ranges& ranges, const Expr& half);
  Expr read(const Ranges& ranges, const Point& point) const;

  /// A copy by one thread, in vectors where the fast axis allows.
  Block copyAlone(const Ranges& ranges) const;

  /// Prefetches a share of what the next copy will read, where that is one step further along `ahead`. The shares are
  /// spread over the steps of `paced`, since a burst of prefetches would wait just as the loads do.
  Block prefetchNext(const Ranges& ranges, std::size_t ahead, std::size_t paced) const;

  /// A copy by all items, in two halves so that computing can go on between them: `fetch` loads each item's share into
  /// registers that `allocateShare` declares, and `commit` stores it.
  Block allocateShare();
  Block fetch(const Ranges& ranges) const;
  Block commit(const Ranges& ranges, const Expr& half) const;

private:
  /// A position as the step in the panel and the offset in that. Reduced axes have one long step.
  struct Place {
    Expr step = number(0), offset = number(0);
  };
  using Places = std::vector<Place>; ///< One for each axis of the schedule.

  const Operand& operand() const { return tiling_->form.body.operands[staging_.operand]; }
  bool hasSteps(std::size_t axis) const;
  Expr rowOf(std::size_t axis) const;  ///< The positions in one `Place::step`.
  Expr spanOf(std::size_t axis) const; ///< The positions in the panel.
  Expr element(const Places& places, const Expr& half) const;
  bool copiesVectors() const;
  bool transposes() const;
  Buffer allocateVectors(const std::vector<Expr>& shape, Lanes& lanes, Block& block) const;
  Block alongLanes(std::size_t axis, const Expr& first, const Block& body, Lanes lanes) const;
  Block storeVector(Places places, const Expr& value, Lanes lanes) const;
  Block copyFastAxis(const Ranges& ranges, const Places& places, const Expr& first) const;
  Block copyTransposed(const Ranges& ranges, Places places, const std::vector<Expr>& positions) const;
  Expr runsPerItem() const;
  Block forEachRun(const std::function<Block(const Expr& run, const std::vector<Expr>& positions)>& body) const;
  Block bindClamped(const Ranges& ranges, std::vector<Expr> positions, const Expr& inRun) const;
  Expr canLoadRuns(const Ranges& ranges) const;

  const Tiling* tiling_;
  Staging staging_;
  Axes axes_; ///< In the order of the layout.
  std::size_t sourceAxis_;
  std::vector<bool> stepped_; ///< For each axis: the copy stands inside its steps.
  bool isDouble_;
  Buffer buffer_;
  std::vector<Expr> loads_;
  std::vector<Buffer> shares_; ///< One for each load.
  Ranges origin_;
  Expr half_;
};

} // namespace mdh::codegen
