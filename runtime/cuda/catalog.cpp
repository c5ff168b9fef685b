#include "runtime/cuda/catalog.h"

#include "runtime/device.h"
#include "runtime/support.h"

#include <algorithm>
#include <array>

namespace mdh::runtime {
namespace {

constexpr const char* querying = "query the CUDA driver";
constexpr int firstWithMatrices = 80; ///< Earlier tensor cores lack cp.async, and most types.

/// The single-precision units of one multiprocessor.
double lanesOf(int architecture) { return architecture == 60 || (architecture >= 70 && architecture <= 80) ? 64 : 128; }

CudaDescription describe(const cu::Driver& driver, int ordinal, const Settings& settings) {
  CudaDescription device;
  driver.check(driver.deviceGet(&device.id, ordinal), querying);
  driver.check(driver.driverGetVersion(&device.driverVersion), querying);
  std::array<char, 256> name{};
  driver.check(driver.deviceGetName(name.data(), name.size() - 1, device.id), querying);
  device.name = name.data();
  size_t memory = 0;
  driver.check(driver.deviceTotalMem(&memory, device.id), querying);
  device.memoryBytes = std::min(settings.deviceMemory, static_cast<int64_t>(memory));

  const auto attribute = [&](cu::Enumerator which) {
    int value = 0;
    driver.check(driver.deviceGetAttribute(&value, which, device.id), querying);
    return value;
  };
  device.architecture = (10 * attribute(cu::computeCapabilityMajor)) + attribute(cu::computeCapabilityMinor);
  device.longestPitch = attribute(cu::maxPitch);
  const int multiprocessors = attribute(cu::multiprocessorCount);
  // Half of the peak, as for `cpu`. The clock rate is in kHz.
  device.operationsPerSecond = lanesOf(device.architecture) * multiprocessors * attribute(cu::clockRate) * 1e3;
  device.facts = {.size = sizeof device.facts,
                  .api = MDH_API_CUDA,
                  .is_gpu = 1,
                  .vector_bytes = 16,
                  .workers = multiprocessors,
                  .cache_bytes = 0,
                  .local_bytes = attribute(cu::maxSharedMemoryPerBlock),
                  .group_items = attribute(cu::maxThreadsPerBlock),
                  .model = {},
                  .matrix_local_bytes =
                      device.architecture >= firstWithMatrices ? attribute(cu::maxSharedMemoryPerBlockOptin) : 0};
  setModel(device.facts, device.name);
  return device;
}

} // namespace

std::vector<CudaDescription> describeCudaDevices(const cu::Driver& driver, const Settings& settings) {
  const SignalsBlocked blocked; // The driver starts threads here.
  const cu::Status status = driver.init(0);
  if (status == cu::noDevice || status == cu::stubLibrary)
    return {};
  driver.check(status, "start the CUDA driver");
  int count = 0;
  driver.check(driver.deviceGetCount(&count), querying);
  std::vector<CudaDescription> devices(static_cast<size_t>(count));
  for (int ordinal = 0; ordinal < count; ++ordinal)
    devices[static_cast<size_t>(ordinal)] = describe(driver, ordinal, settings);
  return devices;
}

} // namespace mdh::runtime
