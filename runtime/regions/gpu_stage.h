#pragma once

#include "runtime/regions/residency.h"
#include "runtime/regions/stage.h"

namespace mdh::runtime {

class DriverDevice;

/// The last stage for a device behind a driver, with what `auto` needs to share a region between it and the CPU.
class GpuStage : public Stage {
public:
  /// Like `submit`, but it returns the reason why the device refuses the step, or throws an Error. The step has then
  /// not run, unless the error is LostResults.
  virtual const char* tryToSubmit(Step& step) = 0;
  virtual Traffic trafficOf(const Call& call) = 0;
};

std::unique_ptr<GpuStage> makeDriverStage(DriverDevice& device, CpuDevice& cpu, const Trace* trace);

} // namespace mdh::runtime
