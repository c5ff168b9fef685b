// Checks the envelopes that a nest's `mdh_slices` promise.
#pragma once

#include "tests/property/call.h"
#include "tests/property/process.h"

#include <mdh/abi.h>

namespace mdh::property {

/// Runs a call that passes its guards with the baseline kernels, one slice at a time and the last first. Meanwhile the
/// bytes outside the slice's envelopes are garbled, and it may change only those that it claims to write.
Failure runInSlices(const mdh_region_nest& descriptor, const Call& call, std::int64_t grains);

} // namespace mdh::property
