// The PTX instructions behind the macros of ptx.inc. They follow the PTX ISA and share nothing with the code generator,
// so that each checks the other. All but the last function run in a kernel's thread.
#pragma once

#include "tests/emulator/link.h"

namespace mdh::emulator {

/// `mma`: D += A * B, on fragments that the lanes of a warp hold.
void multiply(int line, const char* opcode, Operands operands, void* d, const void* a, const void* b);
/// `cvt` to tf32.
unsigned convert(int line, const char* opcode, float value);

/// `ldmatrix`: lane 8m + r names row r of matrix m, and each lane gets one register of each of the four matrices.
void loadMatrices(int line, const char* opcode, unsigned* to, const void* row);

/// `cp.async`. The destination holds poison until this thread has waited for the copy.
void startCopy(int line, const char* opcode, void* to, const void* from, int size, unsigned sourceBytes);
void commitCopies(int line, const char* opcode);
/// Ends the committed groups but for the latest `pendingGroups`.
void awaitCopies(int line, const char* opcode, int pendingGroups);
/// For the end of a block, which need not wait for its copies.
void dropCopies();

} // namespace mdh::emulator
