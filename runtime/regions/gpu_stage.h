#pragma once

#include "runtime/regions/residency.h"
#include "runtime/regions/stage.h"

namespace mdh::runtime {

class DriverDevice;

/// The last stage for a device behind a driver, with what it takes to share a region with other devices.
class GpuStage : public Stage {
public:
  /// Like `submit`, but it returns the reason why the device refuses the step, or throws an Error. The step has then
  /// not run, unless the error is LostResults.
  virtual const char* tryToSubmit(Step& step) = 0;
  virtual Traffic trafficOf(const Call& call) = 0;
  /// Like `touch` for MDH_READ and for MDH_OVERWRITE, but for exactly these bytes.
  virtual void share(const AddressSet& bytes) = 0;
  virtual void discard(const AddressSet& bytes) = 0;
};

std::unique_ptr<GpuStage> makeDriverStage(DriverDevice& device, CpuDevice& cpu, const Trace* trace);

} // namespace mdh::runtime
