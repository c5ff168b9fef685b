// Scalar promotion within a scalar function.
#pragma once

#include "codegen/schedule/aliases.h"

namespace mdh::codegen {

/// Keeps an element that each trip of an innermost loop stores to, as in `y[i] += a[k]`, in a variable while the loop
/// runs. A C compiler cannot, because it does not know what the guards have found.
ir::Block promoteElements(const ir::Block& block, const Aliases& aliases);

} // namespace mdh::codegen
