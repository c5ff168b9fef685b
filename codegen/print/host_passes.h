// Passes over the data in `prepare`, shared out among the runtime's threads.
#pragma once

#include "codegen/print/host_function.h"

namespace mdh::codegen {

/// If the loop reads memory and only finds extremes, writes it to `file` as a function with this name, and a call of
/// that to `caller`. Otherwise it returns false.
bool printSharedPass(const ir::For& loop, const Program& program, const std::string& name, HostFunction& caller,
                     Text& file);

} // namespace mdh::codegen
