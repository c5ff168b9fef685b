// MDH_DEVICE=auto: picks the CPU or a GPU for each call. docs/runtime.md states the cost model.
#pragma once

#include "runtime/cpu/cpu_device.h"

#include <functional>
#include <optional>

namespace mdh::runtime {

class AutoDevice final : public Device {
public:
  /// `openGpu` loads the drivers and returns the fastest GPU, or null. It is called at most once, in the background.
  /// `openCuda` gives the CUDA device with a number, or throws an Error.
  AutoDevice(CpuDevice& cpu, std::function<std::unique_ptr<Device>()> openGpu,
             std::function<std::unique_ptr<Device>(unsigned)> openCuda = nullptr)
      : cpu_(cpu), openGpu_(std::move(openGpu)), openCuda_(std::move(openCuda)) {}
  ~AutoDevice() override;

  const char* run(Call& call, Report& report) override;
  std::unique_ptr<Stage> makeStage(CpuDevice& cpu, const Trace* trace) override;
  double operationsPerSecond(const mdh_nest& nest) override { return cpu_.operationsPerSecond(nest); }

  /// For calls on the program's memory there.
  Device& cudaDevice(unsigned number);

  /// Null until it is found.
  [[nodiscard]] Device* gpu() const { return searched_.load() ? gpu_ : nullptr; }
  [[nodiscard]] bool lacksGpu() const { return searched_.load() && gpu_ == nullptr; }
  /// Counts the seconds that a GPU would save towards looking for one. `atStake` says how long that is worth waiting.
  void hopeFor(double saving, double atStake);
  /// Counts them towards building the call's kernels: in the background, or without `atStake` in `run` itself. Calls
  /// `run` if they are paid for and ready, and returns whether it has succeeded. It fails as Device::run does.
  bool tryOnGpu(Call& call, double saving, std::optional<double> atStake, const std::function<const char*()>& run);

private:
  static constexpr size_t mostCudaDevices = 256;

  bool tryAlone(Call& call, Report& report);
  void search();
  bool isBuilt(Call& call, double atStake);

  CpuDevice& cpu_;
  std::function<std::unique_ptr<Device>()> openGpu_;
  std::function<std::unique_ptr<Device>(unsigned)> openCuda_;
  std::atomic<double> missedSeconds_{0};
  std::atomic<bool> searched_{false};
  Device* gpu_ = nullptr; ///< May be read once the search is done. One of the two below owns it.
  std::array<std::atomic<Device*>, mostCudaDevices> cudaDevices_{};
  std::unique_ptr<Device> otherGpu_;
};

} // namespace mdh::runtime
