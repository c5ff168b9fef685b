#pragma once

#include "codegen/print/host_function.h"

namespace mdh::codegen {

/// Prints the nest's array of `mdh_hom`, and returns its name; or a null pointer for a nest without homs.
std::string printHoms(const Program& program, Text& out);

} // namespace mdh::codegen
