// The device of MDH_DEVICE=mpi on rank 0.
#pragma once

#include "runtime/device.h"
#include "runtime/settings.h"

namespace mdh::runtime::mpi {

/// Its first member is this rank's own best device, for which it loads the drivers. Throws an Error.
std::unique_ptr<Device> makeDevice(const Settings& settings, CpuDevice& cpu);

} // namespace mdh::runtime::mpi
