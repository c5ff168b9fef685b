#pragma once

#include "runtime/call.h"

#include <string>

namespace mdh::runtime {

/// Why a call runs the original loop. It is plain data, so that falling back allocates nothing.
struct Fallback {
  const char* reason = nullptr;               ///< A sentence that lives as long as the nest.
  const mdh_overlap_check* overlap = nullptr; ///< Or the check that failed.

  explicit operator bool() const { return reason != nullptr || overlap != nullptr; }
};

/// Runs the nest's overlap checks on a prepared call.
Fallback checkOverlaps(const Call& call);

std::string describe(const Fallback& fallback, const mdh_nest& nest);

} // namespace mdh::runtime
