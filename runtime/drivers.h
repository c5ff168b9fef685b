// Picks a device among those of CUDA and OpenCL.
#pragma once

#include "runtime/device.h"
#include "runtime/settings.h"

namespace mdh::runtime {

/// Loads the drivers. Null if they offer no usable GPU. One that CUDA can use is not looked for under OpenCL.
std::unique_ptr<Device> findFastestGpu(const Settings& settings);

/// The device that `settings` names, unless that is `auto`, `cpu` or `seq`: then null.
std::unique_ptr<Device> makeDriverDevice(const Settings& settings);

} // namespace mdh::runtime
