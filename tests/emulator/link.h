// What the emulator and a compiled module share. This text also opens every module, so it includes nothing.
#ifndef MDH_EMULATOR_LINK_H
#define MDH_EMULATOR_LINK_H

namespace mdh::emulator {

struct Dim3 {
  unsigned x, y, z;
};

/// A module exports one as `mdh_emulator_link`, and the emulator fills it in.
struct Link {
  Dim3 thread, block, blockSize, gridSize;
  void (*access)(const void* address, unsigned long bytes, bool writes);
  void (*barrier)(int line);
  unsigned long (*shuffle)(int line, unsigned mask, unsigned long value, unsigned sourceLane);
  void (*fault)(int line, const char* what, long number);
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
