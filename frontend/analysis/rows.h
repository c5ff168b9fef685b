// Arrays behind tables of pointers. The rest of the analysis sees them as arrays with a pitch; the survey tells the
// runtime which rows and columns it must lay out that way.
#pragma once

#include "frontend/analysis/memory.h"

namespace mdh::analysis {

/// Empty if the program follows no row pointers. It repeats the guards that `setup` has so far, and what else it needs
/// of it. `buffers` gains those through which it names the rows, and `execution` the sites that it reads.
Block surveyRows(const Program& program, Setup& setup, IndexForms& forms, ArgumentBuffers& buffers,
                 ArgumentBuffers::Execution& execution);

} // namespace mdh::analysis
