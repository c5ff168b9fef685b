// The schedules of a workload on a device, as a search space.
#pragma once

#include "codegen/tuner/nests/workload.h"
#include "codegen/tuner/space.h"

namespace mdh::tuner {

codegen::TunedDevice tunedDeviceOf(const mdh_device_facts& facts);

/// The workload must outlive it.
Space scheduleSpaceOf(const Workload& workload, const codegen::TunedDevice& device);

/// First the default schedules as `choose` picks them, and then with each other variant of a hom in its place.
std::vector<Configuration> defaultConfigurationsOf(const Workload& workload, const mdh_device_facts& facts);

} // namespace mdh::tuner
