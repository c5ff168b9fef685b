// The way up: partial results are combined over registers, lanes and items, and then delivered to memory.
#pragma once

#include "codegen/lower/register_tile.h"

namespace mdh::codegen {

/// Adds to `block` what combines the accumulators over the reduced axes. The totals that it returns are valid where
/// `isLeader` holds.
Accumulators combineInGroup(Tiling& tiling, const Accumulators& accumulators, Block& block);
Expr isLeader(const Tiling& tiling);

/// Which share of a result's terms a register tile has seen.
struct Progress {
  Expr part = number(0);
  Expr isFirstTile = ir::boolConstant(true), isLastTile = ir::boolConstant(true);
};

/// Runs `finish` on the totals where they are complete, and keeps them in the partials where they are not.
Block deliver(Tiling& tiling, const Ranges& ranges, const Accumulators& totals, const Progress& progress);

/// The delivery of tiles that shrink. They are many, so all but the cheap and common cases leave their totals on the
/// stack, for one loop that they share.
class Spill {
public:
  Spill(Tiling& tiling, const Progress& progress);
  static bool isNeeded(Tiling& tiling, Ranges ranges, const Progress& progress);
  Block deliverOrTake(const Ranges& fitted, const Accumulators& totals);
  Block around(const Block& tiles, const Ranges& ranges) const;

private:
  Tiling& tiling_;
  const Progress& progress_;
  Block allocation_;
  Accumulators spilled_;
  Var isTaken_ = ir::makeVar("is_spilled", ir::Scalar::Bool);
  bool mayTake_ = false;
};

/// Gives each scan the value that comes before the current tile, and each other reduction its identity.
Block startScans(Tiling& tiling, const Ranges& ranges, const Accumulators& accumulators, const Progress& progress);

} // namespace mdh::codegen
