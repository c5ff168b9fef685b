// How far a candidate's floating-point results may lie from the default's.
//
// MDH_VERIFY's strict bound needs a replay, which takes minutes at the sizes that are worth tuning. This is the usual
// growth of rounding errors with the square root of the terms. A right candidate that exceeds it only loses its chance.
#pragma once

#include "codegen/tuner/nests/workload.h"

namespace mdh::tuner {

class Rounding {
public:
  explicit Rounding(const Workload& workload);

  /// Replaces the numbers of one footprint by the expected ones, which lie `distance` bytes away. Describes the first
  /// that is too far off. Integers stay as they are.
  std::optional<std::string> reconcile(const runtime::Call& call, unsigned access, std::ptrdiff_t distance) const;

private:
  const Workload& workload_;
  double share_ = 0; ///< Of a number's magnitude.
};

} // namespace mdh::tuner
