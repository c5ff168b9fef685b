// Reads of small tables under a condition.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

/// Moves a load such as that of `same ? weight[f] : 0` in front of its statement, where the array's type and constant
/// loop bounds show that the element exists. Lanes then need no branch for it, and its extent no pass over the data.
Block withTablesReadAhead(const Program& program);

} // namespace mdh::analysis
