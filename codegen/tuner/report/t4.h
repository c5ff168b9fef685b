// Trials in the T4 format, the Open Autotuning Results Schema, which tools for comparing auto-tuners read.
#pragma once

#include "codegen/tuner/trial.h"

namespace mdh::tuner {

/// Follows version 1.0.0 of the schema, with all times in milliseconds. The schema allows further members: each result
/// has a "subject", its key, and "metadata" describes the subjects.
std::string t4Of(std::span<const Summary> summaries);

} // namespace mdh::tuner
