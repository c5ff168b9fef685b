#include "runtime/opencl/opencl_device.h"

#include "runtime/opencl/call_buffers.h"
#include "runtime/opencl/programs.h"

namespace mdh::runtime {
namespace {

DriverOwner drivers;

class OpenClSession final : public Session {
public:
  OpenClSession(const cl::Api& api, OpenClDescription device, const Settings& settings)
      : api_(api), device_(std::move(device)), queue_(api, device_),
        programs_(api, device_, queue_.context(), KernelCache(settings.cacheDirectory, settings.cacheBytes)),
        mode_(chooseMemoryMode(settings)) {}

  const char* run(Call& call, Report& report) override {
    if (const char* reason = whyUnfit(call.nest()))
      return reason;
    if (call.isRough() && !canShare(call))
      call.makeExact();
    if (!chooseAndBuild(call, device_.facts, [&](unsigned kernel) { return programs_.kernel(call, kernel).limits; }))
      return noScheduleFits;
    if (call.launches().size() == 0)
      return nullptr;
    std::optional<Layout> layout = planLayout(call);
    if (!layout)
      return extentTooLarge;
    execute(call, std::move(*layout), report);
    return nullptr;
  }

  std::vector<KernelText> missingKernels(Call& call) override {
    if (whyUnfit(call.nest()) != nullptr)
      return {};
    return chooseAndList(call, device_.facts, call.nest().opencl_source, [&](unsigned index) {
      const OpenClKernel* kernel = programs_.find(call.state(), index);
      return kernel != nullptr ? &kernel->limits : nullptr;
    });
  }

  void build(const KernelText& kernel) override { programs_.build(kernel); }

private:
  [[nodiscard]] const char* whyUnfit(const mdh_nest& nest) const {
    return nest.opencl_source == nullptr ? "the nest has no OpenCL kernels" : unmetNeed(nest.needs, device_.supports);
  }

  /// Shared memory is only touched by the kernels, so it may be wrapped with room to spare.
  [[nodiscard]] bool canShare(const Call& call) const {
    const std::optional<Layout> layout = mode_ == MemoryMode::Shared ? planLayout(call) : std::nullopt;
    return layout && std::ranges::all_of(layout->allocations, [&](const Allocation& allocation) {
             return allocation.span.begin > 0 && allocation.span.size() <= device_.largestAllocation;
           });
  }

  MemoryMode chooseMemoryMode(const Settings& settings) {
    if (settings.asGpu)
      return MemoryMode::Poisoned;
    // A GPU that shares memory pins whole ranges, which fails on read-only pages and on holes between rows.
    return device_.isCpu && queue_.probeSharedMemory() ? MemoryMode::Shared : MemoryMode::Copied;
  }

  void execute(const Call& call, Layout layout, Report& report) {
    bool hostMayHaveChanged = false;
    try {
      CallBuffers buffers(queue_, device_, mode_, idle_, call, std::move(layout));
      report.bytesToDevice = buffers.copyToDevice();
      if (report.timed)
        queue_.wait();
      const int64_t start = nowInNanoseconds();
      hostMayHaveChanged = mode_ == MemoryMode::Shared;
      for (const mdh_launch& launch : call.launches())
        enqueue(call, launch, buffers);
      queue_.wait(); // Before anything is copied back: the CPU can still take over from a kernel that failed.
      report.kernelSeconds = secondsSince(start);
      hostMayHaveChanged = true;
      report.bytesFromDevice = buffers.copyFromDevice();
      queue_.wait();
      buffers.recycle();
    } catch (const Error& error) {
      queue_.abandon();
      idle_.clear();
      if (hostMayHaveChanged)
        throw LostResults(error.what());
      throw;
    }
  }

  void enqueue(const Call& call, const mdh_launch& launch, const CallBuffers& buffers) {
    const mdh_kernel& kernel = call.kernels()[launch.kernel];
    cl::Kernel handle = programs_.kernel(call, launch.kernel).handle.get();
    uint32_t position = 0;
    const auto pass = [&](size_t size, const void* value) {
      cl::check(api_.setKernelArg(handle, position++, size, value), "pass an argument to a kernel");
    };
    for (const unsigned buffer : std::span(kernel.buffers, kernel.buffer_count)) {
      const CallBuffers::Binding& binding = buffers.binding(buffer);
      pass(sizeof(cl::Memory), &binding.memory);
      pass(sizeof binding.offset, &binding.offset);
    }
    for (const mdh_kernel_value& value : std::span(kernel.values, kernel.value_count))
      pass(value.size, &call.values()[value.value]);
    if (kernel.takes_local != 0)
      pass(static_cast<size_t>(std::max(launch.local_bytes, 1LL)), nullptr); // OpenCL refuses zero.
    queue_.launch(handle, launch);
  }

  const cl::Api& api_;
  OpenClDescription device_;
  OpenClQueue queue_;
  OpenClPrograms programs_;
  MemoryMode mode_;
  IdleOpenClMemory idle_;
};

std::unique_ptr<Session> open(const Settings& settings, const cl::Api* api) {
  if (api == nullptr)
    throw Error("OpenCL is not installed: libOpenCL.so.1 cannot be loaded");
  std::vector<OpenClDescription> devices = describeOpenClDevices(*api, settings);
  if (devices.empty())
    throw Error("no OpenCL driver offers a device");
  if (settings.device.index >= devices.size())
    throw Error("there is no such device; the last is opencl:" + std::to_string(devices.size() - 1));
  OpenClDescription& device = devices[settings.device.index];
  if (!device.unusable.empty())
    throw Error("cannot use '" + device.name + "': " + device.unusable);
  return std::make_unique<OpenClSession>(*api, std::move(device), settings);
}

std::unique_ptr<Device> makeDevice(const Settings& settings, const OpenClLoader& load, double operationsPerSecond) {
  return std::make_unique<DriverDevice>("opencl:" + std::to_string(settings.device.index), drivers, operationsPerSecond,
                                        [settings, load] { return open(settings, load()); });
}

} // namespace

std::unique_ptr<Device> makeOpenClDevice(const Settings& settings, const OpenClLoader& load) {
  return makeDevice(settings, load, 0);
}

std::unique_ptr<Device> findOpenClGpu(const Settings& settings, const OpenClLoader& load, bool skipNvidia) {
  const CancellationDeferred deferred;
  const cl::Api* api = drivers.claim() ? load() : nullptr;
  if (api == nullptr)
    return nullptr;
  const std::vector<OpenClDescription> devices = describeOpenClDevices(*api, settings);
  const auto speed = [&](const OpenClDescription& device) {
    return device.facts.is_gpu != 0 && !(skipNvidia && device.isNvidia) ? device.operationsPerSecond : 0;
  };
  const auto fastest = std::ranges::max_element(devices, {}, speed);
  if (fastest == devices.end() || speed(*fastest) == 0)
    return nullptr;
  Settings chosen = settings;
  chosen.device = {.kind = DeviceKind::OpenCl, .index = static_cast<unsigned>(fastest - devices.begin())};
  return makeDevice(chosen, load, speed(*fastest));
}

} // namespace mdh::runtime
