// What one call of a tiny nest costs beyond its plain loop: the guards, the choice of a schedule and the launch.
//
//   program [SECONDS]    checks each nest, and prints the seconds of its best call with and without the directive
#include "driver.h"
#include "timing.h"

#include <string.h>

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
  int size, stride;
  int distance; // From the start of one array to that of the next.
  int shift;    // Of all arrays, from one call to the next.
} rows[] = {
    {"16 sums", add, addPlain, 16, 1, 300},
    {"16 sums, at other addresses in each call", add, addPlain, 16, 1, 300, 16},
    {"16 sums, in place", add, addPlain, 16, 1, 0},
    {"16 sums, interleaved arrays", add, addPlain, 16, 3, 1},
    {"4x4 sums", addBlocks, addBlocksPlain, 4, 24, 300},
    {"4x4 sums, column blocks of one matrix", addBlocks, addBlocksPlain, 4, 24, 8},
    {"4x4 stencil", smooth, smoothPlain, 4, 24, 300},
    {"4x4 stencil, column blocks of one matrix", smooth, smoothPlain, 4, 24, 8},
    {"4x4 product", multiply, multiplyPlain, 4, 24, 300},
    {"4x4 product, column blocks of one matrix", multiply, multiplyPlain, 4, 24, 8},
};

enum { LENGTH = 1024, PLACES = 16 };
static _Alignas(64) float data[LENGTH];
static unsigned calls;

static inline void call(Nest* nest, const struct Row* row) {
  float* c = data + calls++ % PLACES * row->shift;
  nest(row->size, row->stride, c, c + row->distance, c + 2 * row->distance);
}

static void callOurs(const void* row) { call(((const struct Row*)row)->ours, row); }
static void callPlain(const void* row) { call(((const struct Row*)row)->plain, row); }

// Whole numbers, so that no order of summation rounds.
static void callOnFreshData(Nest* nest, const struct Row* row) {
  for (int i = 0; i < LENGTH; ++i)
    data[i] = (float)(i % 13 - 6);
  for (calls = 0; calls < PLACES;)
    call(nest, row);
}

static void check(const struct Row* row) {
  float expected[LENGTH];
  callOnFreshData(row->plain, row);
  memcpy(expected, data, sizeof data);
  callOnFreshData(row->ours, row);
  for (int i = 0; i < LENGTH; ++i)
    if (data[i] != expected[i])
      fail("wrong result: element %d of '%s' is %g, but should be %g", i, row->name, data[i], expected[i]);
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? atof(argv[1]) : 0.05;
  for (const struct Row* row = rows; row < rows + sizeof rows / sizeof *rows; ++row) {
    check(row);
    const double ours = seconds > 0 ? bestCall(callOurs, row, seconds) : 0;
    const double plain = seconds > 0 ? bestCall(callPlain, row, seconds) : 0;
    printf("{\"ours\": %.3e, \"plain\": %.3e, \"nest\": \"%s\"}\n", ours, plain, row->name);
  }
}
