// Picks a device among those of CUDA and OpenCL.
#pragma once

#include "runtime/device.h"
#include "runtime/settings.h"

namespace mdh::runtime {

/// Loads the drivers. Null if they offer no usable GPU. One that CUDA can use is not looked for under OpenCL.
/// The ranks of an MPI job on one machine take the GPUs in turn, from the fastest down.
std::unique_ptr<Device> findFastestGpu(const Settings& settings);

/// The device that `settings` names, if that is one of CUDA or OpenCL; otherwise null.
std::unique_ptr<Device> makeDriverDevice(const Settings& settings);

} // namespace mdh::runtime
