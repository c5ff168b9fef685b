// Brings the spellings of a search for a minimum or maximum into one: `if (e < best) { best = e; at = i; }`.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

/// Joins neighbouring `?:` and `if` statements that test one comparison, where they make an update with followers.
Block withSearchesJoined(const Program& program);

} // namespace mdh::analysis
