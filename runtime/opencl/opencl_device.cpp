#include "runtime/opencl/opencl_device.h"

#include "runtime/opencl/call_buffers.h"
#include "runtime/opencl/programs.h"

#include <mutex>

namespace mdh::runtime {
namespace {

constexpr const char* forkedChild = "the process was forked after OpenCL had started, and cannot use the driver";

/// A child inherits the driver's state but not its threads, so any call could hang. The drivers belong to the first
/// process that asks, and it must ask before it takes a lock.
bool claimDrivers() {
  static std::atomic<int64_t> owner{-1};
  const int64_t self = forkCount();
  int64_t found = -1;
  return owner.compare_exchange_strong(found, self) || found == self;
}

const char* unmetNeed(unsigned needs, unsigned supports) {
  const unsigned unmet = needs & ~supports;
  if ((unmet & MDH_NEEDS_DOUBLE) != 0)
    return "the device lacks double";
  if ((unmet & MDH_NEEDS_FLOAT) != 0)
    return "the device's float lacks subnormals, infinities or NaN";
  if ((unmet & MDH_NEEDS_EXACT_FLOAT_DIVISION) != 0)
    return "the device cannot round float division and square roots correctly";
  return unmet != 0 ? "the nest needs a feature that this version of the runtime does not know" : nullptr;
}

/// An open device. One thread at a time.
class Session : Pinned {
public:
  Session(const cl::Api& api, OpenClDescription device, const Settings& settings)
      : api_(api), device_(std::move(device)), queue_(api, device_),
        programs_(api, device_, queue_.context(), KernelCache(settings.cacheDirectory, settings.cacheBytes)),
        mode_(chooseMemoryMode(settings)) {}

  const char* run(Call& call, Report& report) {
    if (const char* reason = unmetNeed(call.nest().needs, device_.supports))
      return reason;
    if (call.nest().opencl_source == nullptr)
      return "the nest has no OpenCL kernels";
    if (!chooseAndBuild(call))
      return noScheduleFits;
    if (call.launches().size() == 0)
      return nullptr;
    std::optional<Layout> layout = planLayout(call);
    if (!layout)
      return extentTooLarge;
    execute(call, std::move(*layout), report);
    return nullptr;
  }

private:
  MemoryMode chooseMemoryMode(const Settings& settings) {
    if (settings.asGpu)
      return MemoryMode::Poisoned;
    // A GPU that shares memory pins whole ranges, which fails on read-only pages and on holes between rows.
    return device_.isCpu && queue_.probeSharedMemory() ? MemoryMode::Shared : MemoryMode::Copied;
  }

  /// Only a built kernel tells its real limits. Where a launch exceeds them, this chooses again within them.
  bool chooseAndBuild(Call& call) {
    for (mdh_device_facts facts = device_.facts; call.choose(facts);) {
      const mdh_device_facts offered = facts;
      bool fits = true;
      for (const mdh_launch& launch : call.launches()) {
        const OpenClKernel& kernel = programs_.kernel(call, launch.kernel);
        const long long mostItems = std::min<long long>(kernel.mostItems, device_.facts.group_items);
        const long long excess = kernel.ownLocalBytes + launch.local_bytes - device_.facts.local_bytes;
        if (launch.items > mostItems)
          facts.group_items = std::min(facts.group_items, mostItems);
        if (excess > 0)
          facts.local_bytes = std::min(facts.local_bytes, std::max(0LL, offered.local_bytes - excess));
        fits = fits && launch.items <= mostItems && excess <= 0;
      }
      if (fits || (facts.group_items == offered.group_items && facts.local_bytes == offered.local_bytes))
        return fits;
    }
    return false;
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
  IdleMemory idle_;
};

class OpenClDevice final : public Device {
public:
  OpenClDevice(Settings settings, OpenClLoader load, double operationsPerSecond)
      : settings_(std::move(settings)), load_(std::move(load)),
        name_("opencl:" + std::to_string(settings_.device.index)), operationsPerSecond_(operationsPerSecond) {}

  const char* run(Call& call, Report& report) override {
    if (!claimDrivers())
      return forkedChild;
    const CancellationDeferred deferred;
    const std::scoped_lock lock(mutex_);
    report.device = name_;
    try {
      if (!session_)
        session_ = open();
      return session_->run(call, report);
    } catch (const LostResults& error) {
      throw LostResults(name_ + ": " + error.what());
    } catch (const Error& error) {
      throw Error(name_ + ": " + error.what());
    }
  }

  double operationsPerSecond(const mdh_nest& nest) override {
    // Most GPUs have few double-precision units.
    return operationsPerSecond_ / ((nest.needs & MDH_NEEDS_DOUBLE) != 0 ? 32 : 1);
  }

private:
  [[nodiscard]] std::unique_ptr<Session> open() const {
    const cl::Api* api = load_();
    if (api == nullptr)
      throw Error("OpenCL is not installed: libOpenCL.so.1 cannot be loaded");
    std::vector<OpenClDescription> devices = describeOpenClDevices(*api, settings_);
    if (devices.empty())
      throw Error("no OpenCL driver offers a device");
    if (settings_.device.index >= devices.size())
      throw Error("there is no such device; the last is opencl:" + std::to_string(devices.size() - 1));
    OpenClDescription& device = devices[settings_.device.index];
    if (!device.unusable.empty())
      throw Error("cannot use '" + device.name + "': " + device.unusable);
    return std::make_unique<Session>(*api, std::move(device), settings_);
  }

  Settings settings_;
  OpenClLoader load_;
  std::string name_;
  double operationsPerSecond_;
  std::mutex mutex_;
  std::unique_ptr<Session> session_;
};

} // namespace

std::unique_ptr<Device> makeOpenClDevice(const Settings& settings, OpenClLoader load) {
  return std::make_unique<OpenClDevice>(settings, std::move(load), 0);
}

std::unique_ptr<Device> findOpenClGpu(const Settings& settings, const OpenClLoader& load) {
  const CancellationDeferred deferred;
  const cl::Api* api = claimDrivers() ? load() : nullptr;
  if (api == nullptr)
    return nullptr;
  const std::vector<OpenClDescription> devices = describeOpenClDevices(*api, settings);
  const auto speed = [](const OpenClDescription& device) {
    return device.facts.is_gpu != 0 ? device.operationsPerSecond : 0;
  };
  const auto fastest = std::ranges::max_element(devices, {}, speed);
  if (fastest == devices.end() || speed(*fastest) == 0)
    return nullptr;
  Settings chosen = settings;
  chosen.device = {.kind = DeviceKind::OpenCl, .index = static_cast<unsigned>(fastest - devices.begin())};
  return std::make_unique<OpenClDevice>(chosen, load, speed(*fastest));
}

} // namespace mdh::runtime
