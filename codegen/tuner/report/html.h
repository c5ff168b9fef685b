// The report of a run of the tuner, for a browser.
#pragma once

#include "codegen/tuner/trial.h"

namespace mdh::tuner {

/// One page that needs no scripts and no other files. Of a subject's failures it lists the 50 commonest causes, each
/// with its first 20 candidates.
std::string htmlOf(std::span<const Summary> summaries);

} // namespace mdh::tuner
