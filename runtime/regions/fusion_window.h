#pragma once

#include "runtime/regions/stage.h"

namespace mdh::runtime {

inline constexpr size_t mostHeldCalls = 16;

/// The first stage: it holds back the calls that may be members of a fusion, and hands `last` the fused nest instead.
std::unique_ptr<Stage> makeFusionWindow(std::unique_ptr<Stage> last);

} // namespace mdh::runtime
