// The cost model of `auto`. The numbers are assumptions, not measurements; docs/runtime.md states them.
#pragma once

#include "runtime/call.h"

#include <algorithm>

namespace mdh::runtime::cost {

/// No schedule shares so little work, and a process with only such calls need not count its processors.
inline constexpr double tinyWork = 8192;

inline constexpr double driverSeconds = 0.3;
inline constexpr double buildSeconds = 0.1;
inline constexpr double launchSeconds = 50e-6;       ///< With its copies, and the wait for its end.
inline constexpr double queuedLaunchSeconds = 10e-6; ///< In a region.
inline constexpr double copySeconds = 20e-6;         ///< In a region, beside the time for the bytes.
inline constexpr double copyBytesPerSecond = 10e9;
inline constexpr double hostBytesPerSecond = 20e9;
inline constexpr double gpuBytesPerSecond = 200e9;
inline constexpr double plausibleGpuOperationsPerSecond = 10e12;

/// Estimates the bytes that would cross to a GPU and back: each buffer's footprints, but no more than their span.
double trafficOf(const Call& call);

inline double onCpu(const Call& call, double operationsPerSecond, double traffic) {
  return std::max(call.work() / operationsPerSecond, traffic / hostBytesPerSecond);
}

} // namespace mdh::runtime::cost
