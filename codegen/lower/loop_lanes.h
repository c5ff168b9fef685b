// Lanes along the loops of the scalar function, instead of along an axis.
#pragma once

#include "codegen/schedule/schedule.h"

namespace mdh::codegen {

/// The form with its parallel loops in vectors, if the schedule has `loopLanes`. A point then visits its row once for
/// each loop, while the row stays in the cache.
Form withLoopsInLanes(Form form, const Schedule& schedule);

} // namespace mdh::codegen
