#include "runtime/opencl/catalog.h"

#include "runtime/cpu/machine.h"
#include "runtime/device.h"
#include "runtime/support.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>

namespace mdh::runtime {
namespace {

constexpr uint32_t nvidia = 0x10de;
constexpr uint32_t amd = 0x1002;

struct Queries {
  const cl::Api& api;
  cl::DeviceId id;

  template <class T> [[nodiscard]] T value(uint32_t property) const {
    return cl::query<T>(api.getDeviceInfo, id, property);
  }
  [[nodiscard]] std::string text(uint32_t property) const { return cl::queryText(api.getDeviceInfo, id, property); }
};

/// Calls clGetPlatformIDs or clGetDeviceIDs, which give the status `none` for an empty list.
template <class Handle, class Get, class... Arguments>
std::vector<Handle> list(cl::Status none, Get get, Arguments... arguments) {
  uint32_t count = 0;
  const cl::Status status = get(arguments..., 0, nullptr, &count);
  if (status == none || (status == cl::success && count == 0))
    return {};
  cl::check(status, "list the OpenCL devices");
  std::vector<Handle> handles(count);
  cl::check(get(arguments..., count, handles.data(), nullptr), "list the OpenCL devices");
  return handles;
}

std::string whyUnusable(const Queries& device) {
  const std::string version = device.text(cl::deviceVersion);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
    return "it is older than OpenCL 1.2";
  if (device.text(cl::deviceProfile) != "FULL_PROFILE")
    return "it lacks OpenCL's full profile";
  if (device.value<uint32_t>(cl::available) == 0)
    return "it is not available";
  if (device.value<uint32_t>(cl::compilerAvailable) == 0)
    return "its driver has no compiler";
  if ((device.value<uint32_t>(cl::endianLittle) != 0) != (std::endian::native == std::endian::little))
    return "its byte order differs from the host's";
  return {};
}

unsigned supportOf(const Queries& device) {
  const auto single = device.value<uint64_t>(cl::singleFpConfig);
  unsigned supports = 0;
  if ((device.text(cl::deviceExtensions) + " ").find("cl_khr_fp64 ") != std::string::npos)
    supports |= MDH_NEEDS_DOUBLE;
  if ((single & cl::fpDenorm) != 0 && (single & cl::fpInfNan) != 0)
    supports |= MDH_NEEDS_FLOAT;
  if ((single & cl::fpCorrectlyRoundedDivideSqrt) != 0)
    supports |= MDH_NEEDS_EXACT_FLOAT_DIVISION;
  return supports;
}

int64_t groupItemsOf(const Queries& device) {
  const std::string sizes = cl::queryBytes(device.api.getDeviceInfo, device.id, cl::maxWorkItemSizes);
  size_t inFirstDimension = 1;
  std::memcpy(&inFirstDimension, sizes.data(), std::min(sizes.size(), sizeof inFirstDimension));
  return static_cast<int64_t>(std::min(inFirstDimension, device.value<size_t>(cl::maxWorkGroupSize)));
}

mdh_device_facts factsOf(const Queries& device, bool isCpu, const Settings& settings) {
  mdh_device_facts facts{.size = sizeof facts,
                         .api = MDH_API_OPENCL,
                         .is_gpu = !isCpu || settings.asGpu ? 1 : 0,
                         .vector_bytes = 16,
                         .workers = std::max(1U, device.value<uint32_t>(cl::maxComputeUnits)),
                         .cache_bytes = 0,
                         .local_bytes = static_cast<int64_t>(device.value<uint64_t>(cl::localMemSize)),
                         .group_items = groupItemsOf(device),
                         .model = {},
                         .matrix_local_bytes = 0};
  if (facts.is_gpu == 0) {
    const unsigned native = std::bit_floor(std::clamp(device.value<uint32_t>(cl::nativeVectorWidthFloat), 4U, 16U));
    facts.vector_bytes = settings.vectorBytes != 0 ? settings.vectorBytes : static_cast<int>(native * sizeof(float));
    facts.cache_bytes = detectCacheBytes();
  } else if (isCpu) {
    // A small GPU's limits, so that tests meet the schedules that one would get.
    facts.workers = 16;
    facts.local_bytes = std::min(facts.local_bytes, 48LL << 10);
    facts.group_items = std::min(facts.group_items, 1024LL);
  }
  return facts;
}

/// Half of the peak, as for `cpu`. OpenCL does not tell how many lanes a compute unit has.
double operationsPerSecondOf(const Queries& device) {
  const auto vendor = device.value<uint32_t>(cl::vendorId);
  const double lanes = vendor == nvidia ? 128 : vendor == amd ? 64 : 8;
  return lanes * device.value<uint32_t>(cl::maxComputeUnits) * device.value<uint32_t>(cl::maxClockFrequency) * 1e6;
}

OpenClDescription describe(const cl::Api& api, cl::Platform platform, cl::DeviceId id, const Settings& settings) {
  const Queries device{.api = api, .id = id};
  OpenClDescription description;
  description.platform = platform;
  description.id = id;
  description.name = device.text(cl::deviceName);
  description.platformName = cl::queryText(api.getPlatformInfo, platform, cl::platformName);
  description.isCpu = (device.value<uint64_t>(cl::deviceType) & cl::typeCpu) != 0;
  description.isNvidia = device.value<uint32_t>(cl::vendorId) == nvidia;
  description.unusable = whyUnusable(device);
  if (!description.unusable.empty())
    return description;
  description.identity = description.platformName + "\n" +
                         cl::queryText(api.getPlatformInfo, platform, cl::platformVersion) + "\n" + description.name +
                         "\n" + device.text(cl::deviceVersion) + "\n" + device.text(cl::driverVersion);
  description.supports = supportOf(device);
  // This simulator divides with the host's instructions, but does not say so. Falling back would leave it idle.
  if (description.platformName == "Oclgrind")
    description.supports |= MDH_NEEDS_EXACT_FLOAT_DIVISION;
  description.memoryBytes =
      std::min(settings.deviceMemory, static_cast<int64_t>(device.value<uint64_t>(cl::globalMemSize)));
  description.largestAllocation = static_cast<int64_t>(device.value<uint64_t>(cl::maxMemAllocSize));
  description.operationsPerSecond = operationsPerSecondOf(device);
  description.facts = factsOf(device, description.isCpu, settings);
  setModel(description.facts, description.name);
  return description;
}

} // namespace

std::vector<OpenClDescription> describeOpenClDevices(const cl::Api& api, const Settings& settings) {
  // PoCL 3.1 crashes if a thread asks for its devices while another's question is still setting them up.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const SignalsBlocked blocked; // Drivers start their threads here.
  std::vector<OpenClDescription> devices;
  for (cl::Platform platform : list<cl::Platform>(cl::platformNotFound, api.getPlatformIds)) {
    try {
      for (cl::DeviceId id : list<cl::DeviceId>(cl::deviceNotFound, api.getDeviceIds, platform, cl::typeAll)) {
        OpenClDescription device = describe(api, platform, id, settings);
        const auto position =
            device.isCpu ? devices.end() : std::ranges::find(devices, true, &OpenClDescription::isCpu);
        devices.insert(position, std::move(device));
      }
    } catch (const Error& error) {
      warn(std::string("skipping an OpenCL driver: ") + error.what());
    }
  }
  return devices;
}

} // namespace mdh::runtime
