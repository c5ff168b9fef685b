// Honest nests pass, however much rounding sets the kernels apart from the loop, and leave the kernels' results.
// RUN: mdhcc -O2 %s -o %t -lm
// RUN: env MDH_DEVICE=seq %t > %t.seq
// RUN: env MDH_DEVICE=cpu %t > %t.cpu
// RUN: not cmp -s %t.seq %t.cpu
// RUN: rm -f %t.trace && env MDH_DEVICE=cpu MDH_VERIFY=1 MDH_TRACE=%t.trace %t | diff %t.cpu -
// RUN: FileCheck %s --implicit-check-not=seq < %t.trace
// CHECK-COUNT-11: "device":"cpu","fallback":null
#include "../nests/Inputs/data.h"
#include <math.h>

enum { N = 1 << 16, ROWS = 64, K = N / ROWS };
static float x[N], y[N], out[ROWS];
static int whole[ROWS], kind[ROWS], drawn[N];

static float sum(int n, const float* terms, float start) {
#pragma mdh(+ : start)
  for (int i = 0; i < n; ++i)
    start += terms[i];
  return start;
}

static float product(int n, const float* factors) {
  float all = 1;
#pragma mdh(* : all)
  for (int i = 0; i < n; ++i)
    all *= factors[i];
  return all;
}

// The large numbers cancel within each term, but not in the loop's order.
static double differences(int n) {
  float total = 0;
  double dot = 0;
#pragma mdh(+ : total; + : dot)
  for (int i = 0; i < n; ++i) {
    total = total + (x[i] + 1e6f) - 1e6f;
    dot += x[i] / 3.0 * y[i];
  }
  return total + dot;
}

// Each row sums to nearly zero, so rounding decides its sign, the branch and the best row.
static int decisions(void) {
  float best = -1;
  int where = -1;
#pragma mdh(max : best, + : acc)
  for (int r = 0; r < ROWS; ++r) {
    float acc = 0;
    for (int k = 0; k < K; ++k)
      acc += y[r * K + k];
    whole[r] = (int)(acc * 1e6f);
    if (acc > 0)
      kind[r] = 1;
    out[r] = acc < 0 ? expf(acc * 1e4f) : sinf(acc) / acc;
    if (acc > best)
      best = acc, where = r;
  }
  return where;
}

int main(void) {
  fillInts(drawn, N, -100000, 100000);
  for (int i = 0; i < N; ++i)
    x[i] = drawn[i] / 777.f, y[i] = i % K < K / 2 ? x[i] : -x[i - K / 2];
  printf("%a %a %a\n", sum(N, x, 0), sum(N, y, 0), differences(N));
  printf("%d\n", decisions());
  SHOW(out), SHOW(whole), SHOW(kind);

  // From 2^24 on the loop loses every term, as at the end of a very long sum.
  for (int i = 0; i < N; ++i)
    x[i] = 1, y[i] = 1 + drawn[i] * 1e-8f;
  printf("%a %a\n", sum(N, x, 1 << 24), product(N, y));

  // Only some orders overflow.
  for (int i = 0; i < N; ++i)
    x[i] = i % 2 ? 1e38f : -1e38f, y[i] = i % 2 ? 1e30f : 1e-30f;
  printf("%f %f\n", sum(N, x, 0), product(N, y));
  y[5] = INFINITY;
  printf("%f\n", sum(N, y, 0));
  y[7] = NAN;
  printf("%f %f\n", sum(N, y, 0), product(N, y));
}
