// Updates of scans whose old or new value the program uses in passing.
#pragma once

#include "frontend/analysis/program.h"

namespace mdh::analysis {

/// `out[n++] = x` keeps the old value in a variable, and `out[i] = (s += x)` the new one, which hides the update. This
/// writes those variables out in the assignments to the targets of scans.
Block withScanUpdatesExposed(const Program& program);

/// Where more than followers depend on a scan's `if (e > x) { x = e; ... } else ...`, the update moves ahead into an
/// `if` of its own, and the rest reads the comparison's outcome like any running value.
Block withRecordsSeparated(const Program& program);

} // namespace mdh::analysis
