#include "runtime/cuda/cuda_device.h"

#include "runtime/cuda/engine.h"
#include "runtime/cuda/program_state.h"
#include "runtime/device_memory.h"
#include "runtime/exit_guard.h"

namespace mdh::runtime {
namespace {

constexpr unsigned supported = MDH_NEEDS_DOUBLE | MDH_NEEDS_FLOAT | MDH_NEEDS_EXACT_FLOAT_DIVISION;

class CudaSession final : public Session {
public:
  CudaSession(const cu::Driver& driver, CudaDescription device, Settings settings, const NvrtcLoader& load)
      : driver_(driver), device_(std::move(device)), settings_(std::move(settings)),
        compiler_(device_, settings_.cudaToolkits, load) {}

  [[nodiscard]] const mdh_device_facts& facts() const override { return device_.facts; }

  [[nodiscard]] const char* whyUnfit(const mdh_nest& nest) const override {
    return nest.cuda_source == nullptr ? "the nest has no CUDA kernels" : unmetNeed(nest.needs, supported);
  }

  const char* enter(const WorkplaceAction& action) override {
    const ExitGuard guard;
    if (!hasContext())
      openContext();
    const CudaEngine::Scope scope(engine());
    return action(place_);
  }

  std::vector<KernelText> missingKernels(Call& call) override {
    const ExitGuard guard;
    const bool hasModules = hasContext();
    return chooseAndList(call, device_.facts, call.nest().cuda_source, [&](unsigned index) {
      const CudaKernel* kernel = hasModules ? engine().modules().find(call.state(), index) : nullptr;
      return kernel != nullptr ? &kernel->limits : nullptr;
    });
  }

  void build(const KernelText& kernel) override {
    enter([&](const std::shared_ptr<Workplace>&) {
      engine().modules().build(kernel);
      return nullptr;
    });
  }

private:
  [[nodiscard]] CudaEngine& engine() const { return static_cast<CudaEngine&>(*place_->engine); }
  [[nodiscard]] bool hasContext() const { return place_ && !engine().wasReset(); }

  void openContext() {
    CudaModules modules(driver_, device_, compiler_, KernelCache(settings_.cacheDirectory, settings_.cacheBytes));
    place_ = std::make_shared<Workplace>(std::make_unique<CudaEngine>(driver_, device_, std::move(modules)),
                                         settings_.asGpu);
    ExitGuard::watch();
  }

  const cu::Driver& driver_;
  CudaDescription device_;
  Settings settings_;
  CudaCompiler compiler_;
  std::shared_ptr<Workplace> place_;
};

std::unique_ptr<Session> openSession(const Settings& settings, const CudaLoaders& load) {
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
  return std::make_unique<DriverDevice>(DeviceName{DeviceKind::Cuda, settings.device.index}, cudaOwner(),
                                        operationsPerSecond, [settings, load] { return openSession(settings, load); });
}

} // namespace

std::unique_ptr<Device> makeCudaDevice(const Settings& settings, const CudaLoaders& load) {
  return makeDevice(settings, load, 0);
}

std::unique_ptr<Device> makeRatedCudaDevice(Settings settings, unsigned number, const CudaLoaders& load) {
  const CancellationDeferred deferred;
  settings.device = {.kind = DeviceKind::Cuda, .index = number};
  return makeDevice(settings, load, describeCudaDevices(*load.driver(), settings).at(number).operationsPerSecond);
}

std::unique_ptr<Device> findCudaGpu(const Settings& settings, const CudaLoaders& load) {
  const CancellationDeferred deferred;
  const cu::Driver* driver = cudaOwner().claim() ? load.driver() : nullptr;
  if (driver == nullptr)
    return nullptr;
  const std::vector<CudaDescription> devices = describeCudaDevices(*driver, settings);
  std::vector<double> speeds(devices.size());
  std::ranges::transform(devices, speeds.begin(), &CudaDescription::operationsPerSecond);
  const std::optional<unsigned> index = gpuForRank(speeds, settings.localRank);
  if (!index)
    return nullptr;
  // Without a compiler this fails now, while OpenCL can still have the GPU.
  const CudaCompiler compiler(devices[*index], settings.cudaToolkits, load.nvrtc);
  Settings chosen = settings;
  chosen.device = {.kind = DeviceKind::Cuda, .index = *index};
  return makeDevice(chosen, load, speeds[*index]);
}

} // namespace mdh::runtime
