// The innermost part of a kernel: the steps of the reduced axes around one unrolled register tile.
#pragma once

#include "codegen/lower/panel.h"

namespace mdh::codegen {

/// For each reduction, one array of registers for each component.
struct Accumulators {
  Axes axes;
  std::vector<std::vector<Buffer>> arrays;

  static Accumulators allocate(Tiling& tiling, const Axes& axes, std::string_view suffix, Block& block);
  std::vector<Expr> at(const Tiling& tiling, std::size_t reduction, const Point& point) const;
};

Block resetAccumulators(const Tiling& tiling, const Accumulators& accumulators);

/// Applies the scalar function to all points of the current step of each concatenated axis and the current range of
/// each reduced one.
Block accumulate(Tiling& tiling, const Ranges& ranges, const std::vector<Panel>& panels,
                 const Accumulators& accumulators);

} // namespace mdh::codegen
