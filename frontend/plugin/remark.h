// What -Rmdh says about a nest.
#pragma once

#include "ir/nest.h"

#include <string>

namespace mdh::frontend {

/// One line: the md_hom form and category of each hom, the guards, and the schedules.
std::string remarkOn(const ir::Nest& nest);

} // namespace mdh::frontend
