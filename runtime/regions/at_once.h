#pragma once

#include "runtime/cpu/cpu_device.h"
#include "runtime/regions/stage.h"
#include "runtime/trace.h"

namespace mdh::runtime {

/// Runs a step to its end, on the host's current data, and traces it if there is a trace. It is too late for the
/// original loop, so `cpu` takes a step that the device refuses.
void runAtOnce(Step& step, Device& device, CpuDevice& cpu, const Trace* trace);

void traceStep(const Trace& trace, const Step& step, const Report& report, int64_t start);

/// The last stage for a device that works in the host's memory.
std::unique_ptr<Stage> makeAtOnceStage(Device& device, CpuDevice& cpu, const Trace* trace);

} // namespace mdh::runtime
