// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-14: "fallback":null
#include "Inputs/data.h"

#include <math.h>

enum { M = 13, N = 57 };
static int x[M][N], sums[M], flags[M];
static float rounded[M];

static int smaller(int a, int b) {
  if (a < b)
    return a;
  return b;
}
static void add(long* total, int term) { *total += term; }

static void run(int m, int n) {
  long sum = 3;
  int low = 50, odd = -1000, all = 1;
  short high = -7;
  unsigned char bytes = 250;
  _Bool any = 0;
  float peak = NAN;
#pragma mdh(+ : sum; min : low; max : high; max : odd; + : bytes; | : any; && : all; max : peak)
  for (int j = 0; j < n; ++j) {
    const short value = x[0][j];
    sum = x[1][j] + sum - 2 * value;
    add(&sum, j);
    low = smaller(smaller(x[2][j], low), value);
    high = high >= value ? high : value;
    if (value % 2 && value > odd)
      odd = value;
    bytes -= value;
    any |= value & 256;
    if (j % 3)
      all = all && value != 1000;
    peak = fmax(peak, value * 0.5f);
  }
  printf("%ld %d %d %d %d %d %d %g\n", sum, low, high, odd, bytes, any, all, n > 0 ? peak : 0);

#pragma mdh(max : low, + : sums[i])
  for (int i = 0; i < m; ++i) {
    sums[i] *= 2;
    for (int j = 0; j < n; ++j)
      sums[i] -= x[i][j];
    if (low < sums[i])
      low = sums[i];
  }
  // An `&&` that never runs leaves a 5 as it is.
#pragma mdh(, && : flags[i])
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      if (x[i][j] > 97)
        flags[i] = flags[i] && j > 3;
  // The terms are doubles.
#pragma mdh(, + : rounded[i])
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      rounded[i] += x[i][j] / 8.0;
  // C computes these in double, which changes nothing.
  float length = 0, largest = 0, dot = 1, halves = 1, scale = 3;
#pragma mdh(+ : length; max : largest; + : dot; + : halves; * : scale)
  for (int j = 0; j < n; ++j) {
    const float value = x[0][j];
    length += fabs(value);
    largest = fmax(largest, fabs(value));
    dot = fmaf(value, x[1][j], dot);
    halves += 0.5 * value;
    scale *= j % 2 ? 0.5 : 2.0;
  }
  printf("%d %.9g %.9g %.9g %.9g %.9g\n", low, length, largest, dot, halves, scale);
  SHOW(sums);
  SHOW(flags);
  unsigned wrapped = 7;
  float widened = 1;
#pragma mdh(+ : wrapped; + : widened)
  for (int j = 0; j < n; ++j) {
    wrapped = wrapped + x[0][j] - 3000000000L * x[1][j];
    widened = widened + x[0][j] + 0.5 * x[1][j];
  }
  printf("%u %g\n", wrapped, widened);
  int* found = &flags[0];
#pragma mdh(|| : *found)
  for (int j = 0; j < n; ++j)
    if (j % 2)
      *found = *found || x[0][j] > 100;
  SHOW(flags);
  SHOW(rounded);
}

int main(void) {
  fillInts(x[0], M * N, -99, 99);
  fillInts(flags, M, 2, 9);
  run(M, N);
  run(M, 0);
}
