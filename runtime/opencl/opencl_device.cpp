#include "runtime/opencl/opencl_device.h"

#include "runtime/device_memory.h"
#include "runtime/opencl/engine.h"

namespace mdh::runtime {
namespace {

DriverOwner drivers;

class OpenClSession final : public Session {
public:
  OpenClSession(const cl::Api& api, OpenClDescription device, const Settings& settings)
      : place_(std::make_shared<Workplace>(std::make_unique<OpenClEngine>(api, std::move(device), settings),
                                           settings.asGpu)) {}

  [[nodiscard]] const mdh_device_facts& facts() const override { return engine().device().facts; }

  [[nodiscard]] const char* whyUnfit(const mdh_nest& nest) const override {
    return nest.opencl_source == nullptr ? "the nest has no OpenCL kernels"
                                         : unmetNeed(nest.needs, engine().device().supports);
  }

  const char* enter(const WorkplaceAction& action) override { return action(place_); }

  std::vector<KernelText> missingKernels(Call& call) override {
    return chooseAndList(call, facts(), call.nest().opencl_source, [&](unsigned index) {
      const OpenClKernel* kernel = engine().programs().find(call.state(), index);
      return kernel != nullptr ? &kernel->limits : nullptr;
    });
  }

  void build(const KernelText& kernel) override { engine().programs().build(kernel); }

private:
  [[nodiscard]] OpenClEngine& engine() const { return static_cast<OpenClEngine&>(*place_->engine); }

  std::shared_ptr<Workplace> place_;
};

std::unique_ptr<Session> openSession(const Settings& settings, const cl::Api* api) {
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
  return std::make_unique<DriverDevice>(DeviceName{DeviceKind::OpenCl, settings.device.index}, drivers,
                                        operationsPerSecond,
                                        [settings, load] { return openSession(settings, load()); });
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
  std::vector<double> speeds(devices.size());
  std::ranges::transform(devices, speeds.begin(), [&](const OpenClDescription& device) {
    return device.facts.is_gpu != 0 && !(skipNvidia && device.isNvidia) ? device.operationsPerSecond : 0;
  });
  const std::optional<unsigned> index = gpuForRank(speeds, settings.localRank);
  if (!index)
    return nullptr;
  Settings chosen = settings;
  chosen.device = {.kind = DeviceKind::OpenCl, .index = *index};
  return makeDevice(chosen, load, speeds[*index]);
}

} // namespace mdh::runtime
