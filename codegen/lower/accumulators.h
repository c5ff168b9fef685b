// The registers that hold unfinished results.
#pragma once

#include "codegen/lower/tiling.h"

namespace mdh::codegen {

/// For each reduction, one array of registers for each component. A reduction may be left out, and then has none.
struct Accumulators {
  Axes axes;
  std::vector<std::vector<Buffer>> arrays;

  using Filter = std::function<bool(const Reduction&)>;
  static Accumulators allocate(Tiling& tiling, const Axes& axes, std::string_view suffix, Block& block,
                               const Filter& keeps = {});
  Values at(const Tiling& tiling, std::size_t reduction, const Point& point) const;
  ir::Substitution results(const Tiling& tiling, const Point& point) const; ///< A register for each component.
  using Merge = std::function<Block(const Reduction& reduction, const Values& sofar, const Values& next)>;
  /// The function with its updates going to these registers, and `finish` reading them.
  Block updatedBy(const Tiling& tiling, const Block& function, const Point& point,
                  const Merge& merge = mergeInto) const;
  Block finished(const Tiling& tiling, const Point& point) const;
  /// These, and the other's for the reductions that are left out here.
  Accumulators completedBy(const Accumulators& other) const;

  /// Runs scalar code on each register and lane of each reduction that is not left out.
  using Action = std::function<Block(std::size_t reduction, const Point& point)>;
  Block forEach(const Tiling& tiling, const Action& action) const;
};

Block resetAccumulators(const Tiling& tiling, const Accumulators& accumulators);
Block copyAccumulators(const Tiling& tiling, const Accumulators& to, const Accumulators& from);

} // namespace mdh::codegen
