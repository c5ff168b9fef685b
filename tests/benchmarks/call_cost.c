// What one call of a tiny affine nest costs beyond its plain loop: the guards, the choice of a schedule and the launch.
//
//     build/bin/mdhcc -O2 tests/benchmarks/call_cost.c -o call_cost && ./call_cost
#include <stdio.h>
#include <time.h>

enum { CALLS = 5000, ROUNDS = 400 };

// Each nest is defined twice: with its directive, and without.
#define TWICE(name, parameters, ...)                                                                                   \
  __attribute__((noinline)) void name parameters { _Pragma("mdh") __VA_ARGS__ }                                        \
  __attribute__((noinline)) void name##Plain parameters { __VA_ARGS__ }

// clang-format off
TWICE(add, (int n, int step, float* c, const float* a, const float* b),
      for (int i = 0; i < n; ++i) c[i * step] = a[i * step] + b[i * step];)
TWICE(addBlocks, (int n, int ld, float* c, const float* a, const float* b),
      for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) c[i * ld + j] = a[i * ld + j] + b[i * ld + j];)
TWICE(smooth, (int n, int ld, float* c, const float* a, const float* b),
      for (int i = 1; i <= n; ++i) for (int j = 1; j <= n; ++j)
        c[i * ld + j] = a[(i - 1) * ld + j] + a[(i + 1) * ld + j] + a[i * ld + j - 1] + a[i * ld + j + 1] + b[i * ld + j];)
TWICE(multiply, (int n, int ld, float* c, const float* a, const float* b),
      for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) for (int k = 0; k < n; ++k)
        c[i * ld + j] += a[i * ld + k] * b[k * ld + j];)
// clang-format on

typedef void Nest(int, int, float*, const float*, const float*);

static const struct Row {
  const char* name;
  Nest *ours, *plain;
  int size, stride, distance; // The three arrays start `distance` elements apart.
} rows[] = {
    {"4 sums, separate arrays", add, addPlain, 4, 1, 300},
    {"4 sums, in place", add, addPlain, 4, 1, 0},
    {"4 sums, interleaved arrays", add, addPlain, 4, 3, 1},
    {"2x2 sums, separate arrays", addBlocks, addBlocksPlain, 2, 16, 300},
    {"2x2 sums, column blocks of one matrix", addBlocks, addBlocksPlain, 2, 16, 4},
    {"2x2 stencil, separate arrays", smooth, smoothPlain, 2, 16, 300},
    {"2x2 stencil, column blocks of one matrix", smooth, smoothPlain, 2, 16, 4},
    {"2x2x2 product, separate arrays", multiply, multiplyPlain, 2, 16, 300},
    {"2x2x2 product, column blocks of one matrix", multiply, multiplyPlain, 2, 16, 4},
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/// Of the best round, since other work on the machine only ever adds time.
static double nanosecondsOf(Nest* nest, const struct Row* row) {
  static float data[1024];
  double best = 1e30;
  for (int round = 0; round < ROUNDS; ++round) {
    const double start = now();
    for (int call = 0; call < CALLS; ++call)
      nest(row->size, row->stride, data, data + row->distance, data + row->distance + row->distance);
    const double each = (now() - start) / CALLS;
    best = each < best ? each : best;
  }
  return best;
}

int main(void) {
  puts("| Nest | Call ns | Plain loop ns | Difference |\n|---|--:|--:|--:|");
  for (const struct Row* row = rows; row < rows + sizeof rows / sizeof *rows; ++row) {
    const double ours = nanosecondsOf(row->ours, row), plain = nanosecondsOf(row->plain, row);
    printf("| %s | %.0f | %.0f | %.0f |\n", row->name, ours, plain, ours - plain);
  }
}
