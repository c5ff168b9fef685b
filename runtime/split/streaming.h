// A call that is larger than the device.
#pragma once

#include "runtime/device.h"
#include "runtime/device_memory.h"

namespace mdh::runtime {

/// Runs the call piece by piece. It has exact footprints, and has chosen its launches. Throws an Error, with nothing
/// written, if no pieces fit.
void runStreamed(Workplace& place, const Call& call, const Layout& layout, Report& report);

} // namespace mdh::runtime
