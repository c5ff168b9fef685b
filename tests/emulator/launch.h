// A launch runs twice from the same memory, with blocks and threads ascending and then descending, and with different
// poison in shared memory. A kernel that has no race and reads only what was written gives the same bytes both times.
#pragma once

#include "tests/emulator/memory.h"
#include "tests/emulator/module.h"

namespace mdh::emulator {

/// Ends the program if the kernel is faulty.
void launch(const Kernel& kernel, Dim3 grid, Dim3 block, void** parameters, const Memory& memory);

} // namespace mdh::emulator
