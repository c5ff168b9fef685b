#pragma once

#include "runtime/auto_device.h"
#include "runtime/regions/stage.h"

namespace mdh::runtime {

/// The last stage for `auto`: it gives each step to the CPU's stage or to a GPU's, and keeps them coherent.
std::unique_ptr<Stage> makeAutoStage(AutoDevice& device, CpuDevice& cpu, const Trace* trace);

} // namespace mdh::runtime
