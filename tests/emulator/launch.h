// A launch runs twice from the same memory, with blocks and threads ascending and then descending, and with different
// poison in shared memory. A kernel that has no race and reads only what was written gives the same bytes both times.
#pragma once

#include "tests/emulator/memory.h"
#include "tests/emulator/module.h"

namespace mdh::emulator {

/// Ends the program if the kernel is faulty.
void launch(const Kernel& kernel, Dim3 grid, Dim3 block, std::size_t dynamicSharedBytes, void** parameters,
            const Memory& memory);

// The rest is for the thread that runs. A check that fails ends the program.

void checkAccess(const void* address, unsigned long bytes, bool writes);
bool isShared(const void* address, std::size_t bytes);
/// The bytes must lie in shared memory, and be aligned to their number.
void requireShared(int line, const char* opcode, const void* address, std::size_t bytes);
/// The instruction must be known with its operands, and the kernel compiled for at least `architecture`.
void requireInstruction(int line, const char* opcode, bool isKnown, unsigned architecture);
/// What unwritten shared memory holds in this run.
unsigned char sharedPoison();

} // namespace mdh::emulator
