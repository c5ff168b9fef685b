// A hom's results as ordinary variables.
#pragma once

#include "codegen/schedule/arithmetic.h"
#include "ir/nest.h"
#include "ir/walk.h"

namespace mdh::codegen::mlir {

struct PlainHom {
  ir::Hom hom;                   ///< It has assignments in place of `Update`, and no `results`.
  std::vector<Var> carried = {}; ///< They have no declaration, and pass from `init` through the body to `finish`.
  ir::Substitution homes = {};   ///< For some of those, an element of the user's that may hold them meanwhile.
};

/// Not for scans and scatters.
PlainHom withPlainResults(const ir::Hom& hom);

} // namespace mdh::codegen::mlir
