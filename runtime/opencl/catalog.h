// The OpenCL devices of this machine, and what each can do.
#pragma once

#include "mdh/abi.h"
#include "runtime/opencl/api.h"
#include "runtime/settings.h"

#include <vector>

namespace mdh::runtime {

struct OpenClDescription {
  cl::Platform platform = nullptr;
  cl::DeviceId id = nullptr;
  std::string name, platformName;
  std::string identity; ///< Changes whenever a built program may no longer fit.
  std::string unusable; ///< Why no nest can run here, or empty.
  bool isCpu = false, isNvidia = false;
  unsigned supports = 0; ///< MDH_NEEDS_ flags.
  int64_t memoryBytes = 0, largestAllocation = 0;
  double operationsPerSecond = 0;
  mdh_device_facts facts{};
};

/// In the order of their numbers in MDH_DEVICE: GPUs first, and otherwise as the drivers list them.
/// A driver that fails is left out with a warning.
std::vector<OpenClDescription> describeOpenClDevices(const cl::Api& api, const Settings& settings);

} // namespace mdh::runtime
