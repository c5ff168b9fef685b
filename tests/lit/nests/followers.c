// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-20: "fallback":null
#include "Inputs/data.h"

#include <limits.h>
#include <math.h>

enum { N = 300 };
static int x[N][N], nearest[N];
static float real[N * N];

static void search(int n, int start) {
  float peak = start;
  long where = -1;
  int sum = 0;
#pragma mdh(+ : sum; max : peak)
  for (int i = 0; i < n * n; ++i) {
    sum += i % 3;
    if (real[i] > peak) {
      peak = real[i];
      where = i;
    }
  }
  printf("%d %g %ld\n", sum, peak, where);

  int least = start, row = -1, column = -1;
#pragma mdh(min : least, min : least)
  for (int i = n - 1; i >= 0; --i)
    for (int j = 0; j < i; ++j)
      if (j % 2 && x[i][j] <= least) {
        row = i;
        least = x[i][j];
        column = j + least;
      }
  printf("%d %d %d\n", least, row, column);

  least = start;
#pragma mdh(min : least)
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      if (x[i][j] < least)
        least = x[i][j], column = j;
  printf("%d %d\n", least, column);

#pragma mdh(, min : best)
  for (int i = 0; i < n; ++i) {
    int best = INT_MAX, at = -1;
    for (int j = 0; j < n; ++j)
      if (x[i][j] < best)
        best = x[i][j], at = j;
    nearest[i] = at;
  }
  SHOW(nearest);
}

int main(void) {
  fillInts(x[0], N * N, -500, 500);
  for (int i = 0; i < N * N; ++i)
    real[i] = i % 7 ? x[i / N][i % N] : NAN;
  search(N, 0), search(N, 500), search(N, -500), search(N, INT_MAX), search(0, 0);
}
