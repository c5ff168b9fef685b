// Speeds up the host's passes over compressed sparse rows, where each row ends at the start of the next.
#pragma once

#include "ir/stmt.h"

namespace mdh::codegen {

/// Where no row has a negative length, which is tested first, such a pass goes over all rows as one. A loop for each
/// short row would take as long as the kernel.
ir::Block joinAdjacentRows(const ir::Block& setup);

} // namespace mdh::codegen
