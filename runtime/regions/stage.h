// The calls of a region pass through stages, and each may hold work back: first fusion, then a device. So the host must
// announce what it is about to do with memory.
#pragma once

#include "runtime/byte_set.h"

#include <string_view>
#include <vector>

namespace mdh::runtime {

/// A call that has passed its guards, and that the region's device does not refuse. It must run: the program has gone
/// on. Its footprints are exact, it has no row buffers, and its epilogue is not a stage's business.
struct Step {
  const mdh_region_nest* nest;
  std::unique_ptr<Call> call;
  std::vector<std::string_view> locations; ///< For the trace. A fused nest has several.
};

inline constexpr Span allAddresses{.begin = 0, .end = std::numeric_limits<int64_t>::max()};

/// Belongs to one thread. The functions throw an Error where the process must stop. Each stage writes the trace for
/// what it runs and copies.
class Stage : Pinned {
public:
  virtual ~Stage() = default;

  /// The step will run as if after all earlier ones.
  virtual void submit(Step step) = 0;
  /// Lets the host read these bytes (MDH_READ), also change them (MDH_WRITE), or set them all (MDH_OVERWRITE). They may
  /// include memory that does not exist. Returns a span around them that needs no further `touch` for this use, nor for
  /// reading, before the next `submit`.
  virtual Span touch(Span bytes, unsigned use) = 0;
  /// The bytes are about to cease to exist. Afterwards the stage never touches them, and what they held may be lost.
  virtual void forget(Span bytes) = 0;
  /// Returns once all steps have run. Their results may stay on a device.
  virtual void wait() = 0;
  /// Runs all steps, gives the host all results, and becomes idle.
  virtual void finish() = 0;
  /// It holds no work and no copy, so the host may do anything unannounced.
  [[nodiscard]] virtual bool isIdle() const = 0;
  /// Whether a call like this one would now get a GPU's schedules.
  virtual bool wouldUseGpu(Call& /*call*/) { return false; }
  /// False if the device cannot hold all of the call at once.
  virtual bool hasRoomFor(Call& /*call*/) { return true; }
};

/// Announces a call's footprints as accesses of the host, to anything with a stage's `touch`.
template <class Holder> void touchFootprints(Holder& holder, const Call& call) {
  // A span holds the gaps between a footprint's rows too, so nothing counts as overwritten.
  for (unsigned i = 0; i < call.accesses().size(); ++i)
    if (call.footprints()[i].active != 0)
      holder.touch(byteSetOf(call, i).span(), call.accesses()[i].use == MDH_READ ? MDH_READ : MDH_WRITE);
}

} // namespace mdh::runtime
