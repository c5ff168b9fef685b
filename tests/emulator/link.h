// What the emulator and a compiled module share. This text also opens every module, so it includes nothing.
#ifndef MDH_EMULATOR_LINK_H
#define MDH_EMULATOR_LINK_H

namespace mdh::emulator {

struct Dim3 {
  unsigned x, y, z;
};

/// The type of an `mma`'s accumulators, and how many registers of D, A and B a lane holds.
enum class Operands : unsigned char { Float442, Integer442, Double211, Double421 };

/// A module exports one as `mdh_emulator_link`, and the emulator fills it in.
struct Link {
  Dim3 thread, block, blockSize, gridSize;
  void (*access)(const void* address, unsigned long bytes, bool writes);
  void (*barrier)(int line);
  unsigned long (*shuffle)(int line, unsigned mask, unsigned long value, unsigned sourceLane);
  void (*fault)(int line, const char* what, long number);
  unsigned char* dynamicShared;
  void (*multiply)(int line, const char* opcode, Operands operands, void* d, const void* a, const void* b);
  unsigned (*convert)(int line, const char* opcode, float value);
  void (*loadMatrices)(int line, const char* opcode, unsigned* to, const void* row);
  void (*startCopy)(int line, const char* opcode, void* to, const void* from, int size, unsigned sourceBytes);
  void (*commitCopies)(int line, const char* opcode);
  void (*awaitCopies)(int line, const char* opcode, int pendingGroups);
};

/// A module exports an array of these as `mdh_emulator_kernels`. The last has no name.
struct KernelEntry {
  const char* name;
  void (*run)(void** parameters);
  const unsigned long* parameterSizes; ///< They end with a zero.
  long maxThreads;
};

} // namespace mdh::emulator

#endif
