// Arrays for the GPU test programs. They hold small whole numbers, so sums are exact in any order. They lie side by
// side in one arena, whose digest therefore shows a stray write as well as a wrong result.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { arena_floats = 1 << 24 };
static _Alignas(256) float arena[arena_floats];
static long arena_used;

/// The emulator has few compute units and is slow, so it gets the second size.
static inline int sized(int on_gpu, int on_emulator) { return getenv("GPU_TEST_SMALL") ? on_emulator : on_gpu; }

/// The array starts `offset` elements behind an aligned address.
static inline float* take(long count, int offset) {
  static unsigned state = 1;
  const long start = arena_used, end = (start + offset + count + 127) / 64 * 64;
  if (end > arena_floats)
    abort();
  for (; arena_used < end; ++arena_used) {
    state = state * 1664525 + 1013904223;
    arena[arena_used] = (float)((int)(state >> 16) % 7 - 3);
  }
  return arena + start + offset;
}

/// Prints the digest, and frees all arrays.
static inline void show(const char* name, int first, int second, int third) {
  unsigned long digest = 0;
  for (long at = 0; at < arena_used; ++at) {
    const float value = arena[at] + 0.0F; // The sign of a reduced zero is unspecified.
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    digest = (digest ^ (digest >> 29) ^ bits) * 1099511628211UL;
  }
  printf("%s %d %d %d %016lx\n", name, first, second, third, digest);
  arena_used = 0;
}
