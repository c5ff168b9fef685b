#include "runtime/regions/time_tiles.h"

namespace mdh::runtime {

std::unique_ptr<Stage> makeCpuStage(CpuDevice& cpu, const Trace* trace) { return makeAtOnceStage(cpu, cpu, trace); }

} // namespace mdh::runtime
