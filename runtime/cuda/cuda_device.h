#pragma once

#include "runtime/cuda/compiler.h"
#include "runtime/device.h"

namespace mdh::runtime {

/// Tests put faulty libraries here.
struct CudaLoaders {
  std::function<const cu::Driver*()> driver = cu::loadDriver;
  NvrtcLoader nvrtc = cu::loadNvrtc;
};

/// The device that the settings name. The driver is loaded by its first call, which fails if the device is missing.
std::unique_ptr<Device> makeCudaDevice(const Settings& settings, const CudaLoaders& load = {});

/// For `auto`: a device that the program is using already, so it exists.
std::unique_ptr<Device> makeRatedCudaDevice(Settings settings, unsigned number, const CudaLoaders& load = {});

/// Loads the driver, and gives its fastest device or null. Throws an Error if the driver fails or no NVRTC suits.
std::unique_ptr<Device> findCudaGpu(const Settings& settings, const CudaLoaders& load = {});

} // namespace mdh::runtime
