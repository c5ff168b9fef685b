// The `mdh_slices` of a nest. A slice is a group of the ordinary CPU kernel, so it costs no code and changes no bit.
#pragma once

#include "codegen/print/host.h"

namespace mdh::codegen {

/// Returns a pointer to the descriptor, which is null if no kernel of the nest could gain from slices.
std::string printSlices(const Program& program, Text& out);

} // namespace mdh::codegen
