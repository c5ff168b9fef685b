#include "runtime/split/split_device.h"

#include "runtime/cpu/cpu_device.h"
#include "runtime/drivers.h"
#include "runtime/split/split_stage.h"

namespace mdh::runtime {
namespace {

class SplitDevice final : public Device {
public:
  SplitDevice(Crew crew, CpuDevice& cpu) : crew_(std::move(crew)), cpu_(cpu) {}
  ~SplitDevice() override {
    for (const Spare* spare = spares_.load(); spare != nullptr;)
      delete std::exchange(spare, spare->next);
  }

  const char* run(Call& call, Report& report) override {
    Spare& spare = takeSpare();
    // After an error the stage stays taken: it may hold copies, and the process is about to end.
    const char* reason = spare.stage.run(call, report);
    spare.isTaken.store(false);
    return reason;
  }

  const char* whyUnfit(Call& call) override {
    const char* first = nullptr;
    for (const std::unique_ptr<Device>& device : crew_.devices) {
      const char* reason = device && !crew_.makeRemotes ? device->whyUnfit(call) : nullptr;
      if (reason == nullptr)
        return nullptr;
      first = first != nullptr ? first : reason;
    }
    return first;
  }

  std::unique_ptr<Stage> makeStage(CpuDevice& cpu, const Trace* trace) override {
    return std::make_unique<SplitStage>(crew_, cpu, trace);
  }

  [[nodiscard]] bool reaches(unsigned number) const override {
    return std::ranges::any_of(crew_.devices, [&](const auto& device) { return device && device->reaches(number); });
  }

  double operationsPerSecond(const mdh_nest& nest) override {
    double sum = 0;
    for (const std::unique_ptr<Device>& device : crew_.devices)
      sum += (device ? *device : cpu_).operationsPerSecond(nest);
    return sum;
  }

private:
  /// For calls outside regions. The list has no lock, which a fork could leave held.
  struct Spare {
    Spare(const Crew& crew, CpuDevice& cpu) : stage(crew, cpu, nullptr) {}
    SplitStage stage;
    std::atomic<bool> isTaken{true};
    Spare* next = nullptr;
  };

  Spare& takeSpare() {
    for (Spare* spare = spares_.load(); spare != nullptr; spare = spare->next)
      if (!spare->isTaken.exchange(true))
        return *spare;
    auto* fresh = new Spare(crew_, cpu_);
    while (!spares_.compare_exchange_weak(fresh->next, fresh)) {
    }
    return *fresh;
  }

  Crew crew_;
  CpuDevice& cpu_;
  std::atomic<Spare*> spares_{nullptr};
};

} // namespace

std::unique_ptr<Device> makeSplitDevice(Crew crew, CpuDevice& cpu) {
  return std::make_unique<SplitDevice>(std::move(crew), cpu);
}

std::unique_ptr<Device> makeDeviceList(const Settings& settings, CpuDevice& cpu) {
  Crew crew{.devices = {}, .weights = weightsFor(settings, settings.list.size(), "devices in MDH_DEVICE")};
  Settings own = settings;
  for (const DeviceName& name : settings.list) {
    own.device = name;
    crew.devices.push_back(makeDriverDevice(own));
  }
  return makeSplitDevice(std::move(crew), cpu);
}

std::vector<int64_t> weightsFor(const Settings& settings, size_t count, const char* members) {
  if (!settings.weights.empty() && settings.weights.size() != count)
    throw Error("MDH_WEIGHTS has " + std::to_string(settings.weights.size()) + " numbers, but there are " +
                std::to_string(count) + " " + members + "; give one for each, or unset it");
  return settings.weights.empty() ? std::vector<int64_t>(count, 1) : settings.weights;
}

} // namespace mdh::runtime
