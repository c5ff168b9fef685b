// Two independent time loops in one region, with pointer swaps, a reduction, and a host that probes and writes.
#include "arena.h"

#include <math.h>

static void advance(int M, int N, const float* in, float* out) {
#pragma mdh ( , )
  for (int i = 1; i < M - 1; ++i)
    for (int j = 1; j < N - 1; ++j)
      out[i * N + j] =
          fminf(fmaxf(in[(i - 1) * N + j], in[i * N + j + 1]), fmaxf(in[(i + 1) * N + j], in[i * N + j - 1]));
}

static void check(int M, int N, int steps) {
  const int count = M * N;
  float *a = take(count, 0), *next_a = take(count, 1), *b = take(count, 2), *next_b = take(count, 0);
  int positive = 0;
#pragma mdh region
  for (int step = 0; step < steps; ++step) {
    // The part in use grows, and with it the memory on the device.
    const int rows = M - steps + step;
    advance(rows, N, a, next_a);
    advance(M, N, b, next_b);
    float *old_a = a, *old_b = b;
    a = next_a, next_a = old_a, b = next_b, next_b = old_b;
    if (step % 3 == 0)
      b[count / 2 + step] = a[N + 1 + step];
    if (step % 4 == 3) {
#pragma mdh ( +:positive )
      for (int i = 0; i < count; ++i)
        positive += b[i] > 0;
    }
  }
  show("grids", M, N, positive);
}

int main(void) {
  check(sized(2050, 20), sized(2001, 21), sized(300, 8));
  return 0;
}
