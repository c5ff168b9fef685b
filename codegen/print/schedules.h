// Schedules as text for people.
#pragma once

#include "codegen/print/program.h"

namespace mdh::codegen {

std::string describeSchedules(const Program& program);

} // namespace mdh::codegen
