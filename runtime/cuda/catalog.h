// The CUDA devices of this machine, and what each can do.
#pragma once

#include "runtime/cuda/api.h"
#include "runtime/settings.h"

namespace mdh::runtime {

struct CudaDescription {
  cu::DeviceId id = 0;
  std::string name;
  int architecture = 0;  ///< 90 for compute capability 9.0.
  int driverVersion = 0; ///< 12040 for CUDA 12.4.
  int64_t memoryBytes = 0, longestPitch = 0;
  double operationsPerSecond = 0;
  mdh_device_facts facts{};
};

/// In the driver's order, which follows CUDA_VISIBLE_DEVICES. Creates no context.
std::vector<CudaDescription> describeCudaDevices(const cu::Driver& driver, const Settings& settings);

} // namespace mdh::runtime
