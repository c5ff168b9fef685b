#include "runtime/drivers.h"

#include "runtime/cuda/cuda_device.h"
#include "runtime/opencl/opencl_device.h"

namespace mdh::runtime {
namespace {

/// Null where there is none. A driver that fails is left out with a warning.
template <class Find> std::unique_ptr<Device> gpuOrWarning(Find find) {
  try {
    return find();
  } catch (const Error& error) {
    warn(std::string("skipping a GPU driver: ") + error.what());
    return nullptr;
  }
}

} // namespace

std::unique_ptr<Device> findFastestGpu(const Settings& settings) {
  std::unique_ptr<Device> cuda = gpuOrWarning([&] { return findCudaGpu(settings); });
  std::unique_ptr<Device> openCl = gpuOrWarning([&] { return findOpenClGpu(settings, cl::loadApi, cuda != nullptr); });
  const mdh_nest anyNest{};
  if (!cuda || (openCl && openCl->operationsPerSecond(anyNest) > cuda->operationsPerSecond(anyNest)))
    return openCl;
  return cuda;
}

std::unique_ptr<Device> makeDriverDevice(const Settings& settings) {
  if (settings.device.kind == DeviceKind::OpenCl)
    return makeOpenClDevice(settings);
  return settings.device.kind == DeviceKind::Cuda ? makeCudaDevice(settings) : nullptr;
}

} // namespace mdh::runtime
