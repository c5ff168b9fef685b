// Every variant of the outer products, at every size of edge, with each array up against a closed page.
// RUN: mdhcc -O1 %s -o %t
// RUN: rm -f %t.trace && env MDH_DEVICE=cpu MDH_THREADS=3 MDH_TRACE=%t.trace %t
// RUN: env MDH_DEVICE=cpu MDH_ISA=avx2 MDH_THREADS=2 MDH_TRACE=%t.trace %t
// RUN: env MDH_DEVICE=cpu MDH_ISA=baseline MDH_THREADS=1 MDH_TRACE=%t.trace %t
// RUN: not grep '"seq"' %t.trace
// RUN: grep -o '"kernels":.*]' %t.trace | sort -u | FileCheck %s
// CHECK-DAG: contraction{{.*}}cpu_packed
// CHECK-DAG: contraction{{.*}}cpu_stacked
// CHECK-DAG: depthwise{{.*}}cpu_packed
// CHECK-DAG: planes{{.*}}cpu_direct
// CHECK-DAG: planes{{.*}}cpu_packed
// CHECK-DAG: product{{.*}}cpu_direct
// CHECK-DAG: product{{.*}}cpu_few_columns"]
// CHECK-DAG: product{{.*}}cpu_few_columns","{{.*}}combine
// CHECK-DAG: product{{.*}}cpu_packed"]
// CHECK-DAG: product{{.*}}cpu_packed","{{.*}}combine
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PRAGMA(text) _Pragma(#text)
#define TWICE(function, parameters, ...) \
  static void function parameters { PRAGMA(mdh name(function)) __VA_ARGS__ } \
  static void function##Plain parameters { __VA_ARGS__ }
#define FOR(i, n) for (int i = 0; i < (n); ++i)
#define ARRAYS const float *x, const float *y, float *z

TWICE(product, (int M, int N, int K, ARRAYS),
      FOR(i, M) FOR(j, N) FOR(k, K) z[i * N + j] += x[i * K + k] * y[k * N + j];)
// `pitch` decides whether the window's columns and channels are one run.
TWICE(pixels, (int P, int Q, int K, int C, int pitch, ARRAYS),
      FOR(p, P) FOR(q, Q) FOR(k, K) {
        float sum = 0;
        FOR(s, 3) FOR(c, C) sum += x[(p * (Q + 2) + q + s) * pitch + c] * y[(k * 3 + s) * C + c];
        z[(p * Q + q) * K + k] = sum > 0 ? sum : 0;
      })
TWICE(planes, (int K, int Q, int C, int S, ARRAYS),
      FOR(k, K) FOR(q, Q) FOR(c, C) FOR(s, S) z[k * Q + q] += x[c * (Q + S - 1) + q + s] * y[(k * C + c) * S + s];)
// A lane beyond the edge must not divide by zero, nor take a branch of its own.
TWICE(guarded, (int N, int K, const float *absent, ARRAYS),
      FOR(i, 2) FOR(j, N) FOR(k, K) z[i * N + j] += x[i * K + k] * y[k * N + j] * (y[k * N + j] != 0 ? 1 : absent[i]);)
TWICE(depthwise, (int Q, int C, int S, ARRAYS),
      FOR(q, Q) FOR(c, C) FOR(s, S) z[q * C + c] += 12 / (int)x[(q + s) * C + c] * y[c * S + s];)
TWICE(contraction, (int A, int B, int C, int G, int pitch, ARRAYS),
      FOR(a, A) FOR(b, B) FOR(c, C) FOR(g, G) z[(a * B + b) * pitch + c] += x[g * A + a] * y[(b * C + c) * G + g];)

enum { MOST = 1 << 19, PAGE = 1 << 16 };
static float *ends[3], expected[MOST];

static float *array(int which, long count) {
  float *data = ends[which] - count;
  for (long at = 0; at < count; ++at)
    data[at] = rand() % 2 ? 1 + rand() % 3 : -1 - rand() % 3;
  return data;
}

#define CHECK(function, xs, ys, zs, ...) do { \
    float *x = array(0, xs), *y = array(1, ys), *z = array(2, zs); \
    memcpy(expected, z, (zs) * sizeof *z); \
    function(__VA_ARGS__, x, y, z); \
    function##Plain(__VA_ARGS__, x, y, expected); \
    for (long at = 0; at < (zs); ++at) \
      if (z[at] != expected[at]) \
        return printf(#function " in round %d: element %ld is %g, not %g\n", round, at, z[at], expected[at]), 1; \
  } while (0)

static int upTo(int most) { return 1 + rand() % (rand() % 2 ? most : 1 + most / 8); }

int main(void) {
  FOR(which, 3) {
    ends[which] = (float *)mmap(0, MOST * 4 + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + MOST;
    mprotect(ends[which], PAGE, PROT_NONE);
  }
  FOR(round, 400) {
    const int isLong = round % 20 == 0, m = upTo(isLong ? 20 : 70), n = upTo(isLong ? 40 : 200);
    const int k = isLong ? 8192 + upTo(2000) : upTo(400), c = upTo(20), few = upTo(5), pitch = c + round % 2;
    CHECK(product, m * k, k * n, m * n, m, n, k);
    CHECK(pixels, (few * (m + 2) - 1) * pitch + c, n * 3 * c, few * m * n, few, m, n, c, pitch);
    CHECK(planes, c * (n + few - 1), m * c * few, m * n, m, n, c, few);
    CHECK(depthwise, (m + few - 1) * n, n * few, m * n, m, n, few);
    CHECK(guarded, 2 * c, c * n, 2 * n, n, c, NULL);
    const int b = upTo(12), g = upTo(40);
    CHECK(contraction, g * m, b * c * g, (m * b - 1) * pitch + c, m, b, c, g, pitch);
  }
}
