#include "runtime/cuda/cuda_device.h"

#include "runtime/cuda/call_memory.h"
#include "runtime/cuda/exit_guard.h"
#include "runtime/cuda/modules.h"

namespace mdh::runtime {
namespace {

constexpr unsigned supported = MDH_NEEDS_DOUBLE | MDH_NEEDS_FLOAT | MDH_NEEDS_EXACT_FLOAT_DIVISION;

DriverOwner driverOwner;

class CudaSession final : public Session {
public:
  CudaSession(const cu::Driver& driver, CudaDescription device, Settings settings, const NvrtcLoader& load)
      : driver_(driver), device_(std::move(device)), settings_(std::move(settings)),
        compiler_(device_, settings_.cudaToolkits, load) {}

  const char* run(Call& call, Report& report) override {
    if (const char* reason = whyUnfit(call.nest()))
      return reason;
    call.makeExact();
    const ExitGuard guard;
    if (!hasContext())
      openContext();
    const CudaContext::Scope scope(*context_);
    if (!chooseAndBuild(call, device_.facts, [&](unsigned kernel) { return modules_->kernel(call, kernel).limits; }))
      return noScheduleFits;
    if (call.launches().size() == 0)
      return nullptr;
    std::optional<Layout> layout = planLayout(call);
    if (!layout)
      return extentTooLarge;
    CudaCallMemory memory(*context_, idle_, device_.memoryBytes, call, std::move(*layout));
    execute(call, memory, report);
    return nullptr;
  }

  std::vector<KernelText> missingKernels(Call& call) override {
    if (whyUnfit(call.nest()) != nullptr)
      return {};
    const ExitGuard guard;
    const bool hasModules = hasContext();
    return chooseAndList(call, device_.facts, call.nest().cuda_source, [&](unsigned index) {
      const CudaKernel* kernel = hasModules ? modules_->find(call.state(), index) : nullptr;
      return kernel != nullptr ? &kernel->limits : nullptr;
    });
  }

  void build(const KernelText& kernel) override {
    const ExitGuard guard;
    if (!hasContext())
      openContext();
    const CudaContext::Scope scope(*context_);
    modules_->build(kernel);
  }

private:
  static const char* whyUnfit(const mdh_nest& nest) {
    return nest.cuda_source == nullptr ? "the nest has no CUDA kernels" : unmetNeed(nest.needs, supported);
  }

  [[nodiscard]] bool hasContext() const { return context_ && !context_->wasReset(); }

  void openContext() {
    idle_.clear();
    modules_ = std::make_unique<CudaModules>(driver_, device_, compiler_,
                                             KernelCache(settings_.cacheDirectory, settings_.cacheBytes));
    context_ = nullptr;
    context_ = std::make_unique<CudaContext>(driver_, device_);
    ExitGuard::watch();
  }

  void execute(const Call& call, CudaCallMemory& memory, Report& report) {
    bool hostMayHaveChanged = false;
    try {
      if (settings_.asGpu)
        memory.poison();
      report.bytesToDevice = memory.copy(Direction::ToDevice);
      runKernels(call, memory, report);
      hostMayHaveChanged = true;
      report.bytesFromDevice = memory.copy(Direction::FromDevice);
      context_->wait(); // A copy to memory that the program has pinned returns at once.
      if (!settings_.asGpu)
        memory.recycle();
    } catch (const Error& error) {
      context_->abandon();
      idle_.clear();
      if (hostMayHaveChanged)
        throw LostResults(error.what());
      throw;
    }
  }

  /// Waits for them before anything is copied back: the CPU can still take over from a kernel that failed.
  void runKernels(const Call& call, CudaCallMemory& memory, Report& report) {
    if (report.timed)
      context_->startClock();
    for (const mdh_launch& launch : call.launches())
      enqueue(call, launch, memory);
    if (report.timed)
      context_->stopClock();
    context_->wait();
    if (report.timed)
      report.kernelSeconds = context_->clockedSeconds();
  }

  void enqueue(const Call& call, const mdh_launch& launch, CudaCallMemory& memory) {
    const mdh_kernel& kernel = call.kernels()[launch.kernel];
    SmallArray<void*, 64> arguments(kernel.buffer_count + kernel.value_count);
    void** next = arguments.data();
    for (const unsigned buffer : std::span(kernel.buffers, kernel.buffer_count))
      *next++ = memory.argument(buffer);
    for (const mdh_kernel_value& value : std::span(kernel.values, kernel.value_count))
      *next++ = const_cast<mdh_value*>(&call.values()[value.value]); // The driver only reads it.
    context_->launch(modules_->kernel(call, launch.kernel).function, launch, arguments.data());
  }

  const cu::Driver& driver_;
  CudaDescription device_;
  Settings settings_;
  CudaCompiler compiler_;
  std::unique_ptr<CudaContext> context_;
  std::unique_ptr<CudaModules> modules_;
  IdleCudaMemory idle_;
};

std::unique_ptr<Session> open(const Settings& settings, const CudaLoaders& load) {
  const cu::Driver* driver = load.driver();
  if (driver == nullptr)
    throw Error("the NVIDIA driver is not installed: libcuda.so.1 cannot be loaded");
  std::vector<CudaDescription> devices = describeCudaDevices(*driver, settings);
  if (devices.empty())
    throw Error("the CUDA driver offers no device");
  if (settings.device.index >= devices.size())
    throw Error("there is no such device; the last is cuda:" + std::to_string(devices.size() - 1));
  return std::make_unique<CudaSession>(*driver, std::move(devices[settings.device.index]), settings, load.nvrtc);
}

std::unique_ptr<Device> makeDevice(const Settings& settings, const CudaLoaders& load, double operationsPerSecond) {
  return std::make_unique<DriverDevice>("cuda:" + std::to_string(settings.device.index), driverOwner,
                                        operationsPerSecond, [settings, load] { return open(settings, load); });
}

} // namespace

std::unique_ptr<Device> makeCudaDevice(const Settings& settings, const CudaLoaders& load) {
  return makeDevice(settings, load, 0);
}

std::unique_ptr<Device> findCudaGpu(const Settings& settings, const CudaLoaders& load) {
  const CancellationDeferred deferred;
  const cu::Driver* driver = driverOwner.claim() ? load.driver() : nullptr;
  if (driver == nullptr)
    return nullptr;
  const std::vector<CudaDescription> devices = describeCudaDevices(*driver, settings);
  const auto fastest = std::ranges::max_element(devices, {}, &CudaDescription::operationsPerSecond);
  if (fastest == devices.end())
    return nullptr;
  // Without a compiler this fails now, while OpenCL can still have the GPU.
  const CudaCompiler compiler(*fastest, settings.cudaToolkits, load.nvrtc);
  Settings chosen = settings;
  chosen.device = {.kind = DeviceKind::Cuda, .index = static_cast<unsigned>(fastest - devices.begin())};
  return makeDevice(chosen, load, fastest->operationsPerSecond);
}

} // namespace mdh::runtime
