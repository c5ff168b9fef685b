// What -Rmdh says about a nest.
#pragma once

#include "codegen/tuning/tuning.h"

#include <string>

namespace mdh::frontend {

/// One line: the md_hom form and category of each hom, the guards, and the schedules.
std::string remarkOn(const ir::Nest& nest, std::span<const codegen::Tuning> tunings);

} // namespace mdh::frontend
