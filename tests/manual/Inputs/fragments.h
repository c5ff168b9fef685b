// What the manual's fragments of C take for granted.
#include <stdio.h>

typedef struct {
  int index;
  float weight;
} Match;

static inline Match better(Match first, Match second) { return second.weight > first.weight ? second : first; }
static inline float weight(float query, float entry) { return query * entry; }

enum { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost };
int cudaMemcpyAsync(void* to, const void* from, size_t bytes, int direction, void* stream);
void saxpy(int n, float a, const float* x, float* y);
