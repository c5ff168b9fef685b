// A Linalg operation is one perfect nest. So a hom becomes several stages: its `init`, its body and its `finish`, and
// the loops along a row within those. What passes from one to the next lies in memory.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"
#include "ir/support.h"

namespace mdh::codegen::mlir {

/// Runs the body at each point of a box, which may have no dimensions.
struct Stage {
  std::vector<ir::Dimension> dimensions;
  Block body; ///< As `withoutExits` gives it, and with no `Update`.
};

struct StagedHom {
  Expr when;
  std::vector<Buffer> temporaries = {};
  std::vector<Expr> homes = {}; ///< Of carried values. These elements exist even where the body does not access them.
  std::vector<Stage> stages = {};
};

/// The error says what Linalg cannot express.
Result<StagedHom> stagesOf(const ir::Hom& original);

/// Arrays that the nest's guards compare are taken to be apart. That leaves the views of one array in several types.
bool mayAlias(const Buffer& first, const Buffer& second);

} // namespace mdh::codegen::mlir
