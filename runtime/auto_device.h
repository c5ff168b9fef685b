// MDH_DEVICE=auto: picks the CPU or a GPU for each call. docs/runtime.md states the cost model.
#pragma once

#include "runtime/cpu/cpu_device.h"

#include <functional>

namespace mdh::runtime {

class AutoDevice final : public Device {
public:
  /// `openGpu` loads the drivers and returns the fastest GPU, or null. It is called at most once.
  AutoDevice(CpuDevice& cpu, std::function<std::unique_ptr<Device>()> openGpu)
      : cpu_(cpu), openGpu_(std::move(openGpu)) {}

  const char* run(Call& call, Report& report) override;
  double operationsPerSecond(const mdh_nest& nest) override { return cpu_.operationsPerSecond(nest); }

private:
  enum class Search : uint8_t { NotBegun, Running, Done };

  Device* gpuFor(const Call& call);
  void searchOnce();
  static bool tryToRun(Device& gpu, Call& call, Report& report);

  CpuDevice& cpu_;
  std::function<std::unique_ptr<Device>()> openGpu_;
  std::atomic<double> missedSeconds_{0};
  std::atomic<Search> search_{Search::NotBegun};
  std::unique_ptr<Device> gpu_; ///< May be read once the search is done.
};

} // namespace mdh::runtime
