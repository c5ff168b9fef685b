// `mdh-tune -- ./app`: from one run of a program to its tuning file.
#pragma once

#include "codegen/tuner/session.h"

namespace mdh::tuner {

/// One summary for each workload, the dearest first. Each result is stored as soon as it stands.
std::vector<Summary> tuneProgram(Session& session, const std::filesystem::path& scratch);

/// The part of `seconds` for the first of some workloads. `costs` descend. Time is shared in proportion to them, among
/// as many as then get their `leastSeconds`.
double secondsForFirst(std::span<const double> costs, std::span<const double> leastSeconds, double seconds);

} // namespace mdh::tuner
