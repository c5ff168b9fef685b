#pragma once

#include "runtime/device.h"
#include "runtime/device_memory.h"

namespace mdh::runtime {

/// As Device::run: copies the arrays in, runs the kernels and copies the results back; piece by piece if
/// they do not fit.
const char* runAlone(Workplace& place, Call& call, Report& report);

} // namespace mdh::runtime
