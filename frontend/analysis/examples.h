// Puts a conflict into the user's words.
#pragma once

#include "frontend/analysis/conflicts.h"

namespace mdh::analysis {

/// Two notes, one at each access. If the conflict has an example, they give its counters and sizes.
frontend::Diagnostics describeConflict(const Program& program, const Setup& setup, const IndexForms& forms,
                                       const Access& first, const Access& second, const Conflict& conflict);

/// The array as the user spells it: `m->data` for the root `m_data`.
std::string arrayOf(const Site& site);

} // namespace mdh::analysis
