#pragma once

#include "runtime/device.h"
#include "runtime/opencl/api.h"
#include "runtime/settings.h"

namespace mdh::runtime {

/// Gives OpenCL's functions, or null where there are none. Tests put faulty drivers here.
using OpenClLoader = std::function<const cl::Api*()>;

/// The device that the settings name. The driver is loaded by its first call, which fails if the device is missing.
std::unique_ptr<Device> makeOpenClDevice(const Settings& settings, const OpenClLoader& load = cl::loadApi);

/// Loads the drivers. Null if they offer no usable GPU.
std::unique_ptr<Device> findOpenClGpu(const Settings& settings, const OpenClLoader& load = cl::loadApi,
                                      bool skipNvidia = false);

} // namespace mdh::runtime
