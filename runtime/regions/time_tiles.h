#pragma once

#include "runtime/regions/at_once.h"

namespace mdh::runtime {

/// The last stage for `cpu`.
std::unique_ptr<Stage> makeCpuStage(CpuDevice& cpu, const Trace* trace);

} // namespace mdh::runtime
