// Bounds on the integers of a scalar function, along one of its dimensions.
#pragma once

#include "codegen/schedule/form.h"

namespace mdh::codegen {

/// Where `holds`, the value lies in `slope * i + [low, high]`, but for a multiple of its type's range. All are uniform,
/// and within 2^53 of zero.
struct Band {
  Expr slope, low, high, holds = ir::boolConstant(true);
};

struct Interval {
  Expr first, last;
};

/// A periodic subscript, such as `(i + 1) % n` or `i == 0 ? n - 1 : i - 1`, has two narrow bands where one would be
/// wide. The first such expression that is met becomes the `seam`. The bands then hold only for i below its extent,
/// and for the points on one side of the seam.
struct Wrap {
  bool isBeyond = false;
  Expr seam = {};
  Var index = {};
};

/// Takes an expression of the code, and a Wrap or null. Gives none if that reads memory, or is too intricate.
using BandFinder = std::function<std::optional<Band>(const Expr&, Wrap*)>;

/// `code` is the form's. Here i is `index`, and lies in `range`, which holds zero. `extents` has one for each
/// dimension. `definitions` gains the variables that the bands use; it cannot trap.
BandFinder bandsOf(const Form& form, const Block& code, const std::vector<Expr>& extents, const Var& index,
                   const Interval& range, Block& definitions);

} // namespace mdh::codegen
