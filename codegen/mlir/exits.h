// MLIR's structured control flow has no jumps.
#pragma once

#include "ir/stmt.h"

namespace mdh::codegen::mlir {

/// The same code with flags in place of `Scope` and `Exit`. Each `Loop` in it ends with a `Let`, and repeats while that
/// is true.
ir::Block withoutExits(const ir::Block& block);

} // namespace mdh::codegen::mlir
