// Brings the spellings of a search for a minimum or maximum into one: `if (e < best) { best = e; at = i; }`.
#pragma once

#include "frontend/analysis/index_forms.h"

namespace mdh::analysis {

/// Joins neighbouring `?:` and `if` statements that test one comparison, where they make an update with followers.
Block withSearchesJoined(const Program& program);

/// Turns `if (e < best && usable[i])` into `if (usable[i] && e < best)`, which is an update, if that is harmless. Like
/// followers, the test may read arrays that run beside the terms, but only where a slot asks for the search.
Block withComparisonsLast(const Program& program, const IndexForms& forms);

} // namespace mdh::analysis
