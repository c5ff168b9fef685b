// Repeatable inputs, and digests that show any changed byte.
#include <stdio.h>

static inline void fillInts(int* data, int count, int lowest, int highest) {
  static unsigned state = 1;
  for (int i = 0; i < count; ++i) {
    state = state * 1664525u + 1013904223u;
    data[i] = lowest + (int)((state >> 8) % (unsigned)(highest - lowest + 1));
  }
}

static inline void show(const char* name, const void* data, size_t bytes) {
  unsigned digest = 0;
  for (size_t i = 0; i < bytes; ++i)
    digest = digest * 31 + ((const unsigned char*)data)[i];
  printf("%s %u\n", name, digest);
}

#define SHOW(object) show(#object, &(object), sizeof(object))
