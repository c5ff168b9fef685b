// The launches of a step on `cpu`, cut into slices that know which bytes they access.
#pragma once

#include "runtime/cpu/cpu_device.h"
#include "runtime/regions/stage.h"

#include <optional>

namespace mdh::runtime {

/// Slice n accesses at most those bytes of `n * stride + first` that lie in `whole`.
struct Envelope {
  Span first;
  int64_t stride;
  Span whole;
  bool writes;
};

/// One launch. Its slices are independent of each other, and are numbered in the order of their addresses.
struct Pass {
  CpuLaunch launch;
  std::vector<mdh_value> values;
  std::vector<void*> buffers;
  std::vector<Envelope> envelopes = {};
  int64_t slices = 1;      ///< Each is one group, unless there is only one.
  bool isReversed = false; ///< The first slice is the last group.
  int64_t bytes = 0;       ///< The size of all that it accesses.

  void run(int64_t slice, void* local) const;
  /// The size of the longest stride of an envelope.
  [[nodiscard]] int64_t pitch() const;
};

/// None if the step needs scratch, or has a launch that is neither small nor can be cut.
std::optional<std::vector<Pass>> passesOf(Step& step, CpuDevice& cpu);

} // namespace mdh::runtime
