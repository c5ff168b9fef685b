// Default schedules on a CPU for homs whose points are cheap and many, or each a row of its own.
#pragma once

#include "codegen/schedule/defaults.h"

namespace mdh::codegen {

/// For a map, or a stencil whose window may be reduced dimensions. None for any other hom.
std::optional<Schedule> cpuStencilSchedule(const Form& form, std::size_t lanes);

/// For a map that reads along one dimension what it writes along another. None for any other hom.
std::optional<Schedule> cpuTransposingSchedule(const Form& form, std::size_t lanes);

/// For a hom that is contiguous along a reduced dimension. They go in front of a variant for all sizes.
std::vector<Schedule> cpuShortRowSchedules(const Form& form);

/// For a function whose own loops suit the lanes better than any dimension does. None for any other.
std::optional<Schedule> cpuLoopSchedule(const Form& form);

} // namespace mdh::codegen
