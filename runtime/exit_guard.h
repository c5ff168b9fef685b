#pragma once

#include "runtime/support.h"

namespace mdh::runtime {

/// The CUDA driver and NVRTC tear themselves down in exit handlers, while the program may still run nests. An exit
/// waits a few seconds for the guards that are alive. After that only the exiting thread gets one, or one that has one.
class ExitGuard : Pinned {
public:
  /// Throws DriverGone where another thread is exiting.
  ExitGuard();
  ~ExitGuard();

  /// Whether another thread is exiting, and waits for the guards.
  static bool isAwaited();
  /// Handlers run in reverse order, so call this whenever a library may have added its own.
  static void watch();
  /// For NVRTC, which unlike the driver does not tell when it is gone. Throws DriverGone in any thread.
  static void refuseIfExiting();

private:
  std::atomic<int>& makersGuards_; ///< Another thread may end the guard, as long as its maker lives.
};

} // namespace mdh::runtime
