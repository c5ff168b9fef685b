// MDH_DEVICE=auto: picks the CPU or a GPU for each call. docs/runtime.md states the cost model.
#pragma once

#include "runtime/cpu/cpu_device.h"

#include <functional>
#include <optional>

namespace mdh::runtime {

class AutoDevice final : public Device {
public:
  /// `openGpu` loads the drivers and returns the fastest GPU, or null. It is called at most once, in the background.
  AutoDevice(CpuDevice& cpu, std::function<std::unique_ptr<Device>()> openGpu)
      : cpu_(cpu), openGpu_(std::move(openGpu)) {}
  ~AutoDevice() override;

  const char* run(Call& call, Report& report) override;
  double operationsPerSecond(const mdh_nest& nest) override { return cpu_.operationsPerSecond(nest); }

private:
  /// Empty unless the call should go to `gpu_`. Otherwise the seconds that this would save.
  std::optional<double> savingOnGpu(const Call& call);
  void search();
  bool isBuilt(Call& call, double saving);
  bool tryOnGpu(Call& call, Report& report, double saving);

  CpuDevice& cpu_;
  std::function<std::unique_ptr<Device>()> openGpu_;
  std::atomic<double> missedSeconds_{0};
  std::atomic<bool> searched_{false};
  std::unique_ptr<Device> gpu_; ///< May be read once the search is done.
};

} // namespace mdh::runtime
