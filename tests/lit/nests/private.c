// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s
#include "Inputs/data.h"

enum { ROWS = 40000, N = 9 };
static int x[ROWS][N], y[N][N][N];

// More iterations than copies; the last ones set only a part of the scratch array, or nothing.
static long reverse(int rows, int n, int count, int* scratch) {
  long sum = 0;
#pragma mdh(+ : sum) private(scratch[1 : count])
  for (int r = 0; r < rows; ++r) {
    if (r > rows - 7)
      continue;
    const int length = r < rows / 2 ? n : n - 3;
    for (int p = 0; p < length; ++p)
      scratch[p + 2] = x[r][p] * scratch[1];
    for (int p = 0; p < length; ++p)
      sum += x[r][p] = scratch[length + 1 - p];
  }
  return sum;
}

static void transform(int n, int* other) {
  int sums[N] = {0};
#pragma mdh(, ) private(sums[0 : N], other[0 : n])
  for (int r = 0; r < n; ++r)
    for (int q = 0; q <= r; ++q) {
      for (int p = 0; p < n; ++p) {
        sums[p] = 0;
        for (int s = 0; s < n; ++s)
          sums[p] += y[r][q][s] * x[s][p];
        other[p] = sums[p] / 2;
      }
      for (int p = 0; p < n; ++p)
        y[r][q][p] = sums[p] - other[n - 1 - p];
    }
  SHOW(sums);
}

int main(void) {
  int scratch[N + 3];
  fillInts(x[0], ROWS * N, -9, 9), fillInts(y[0][0], N * N * N, -9, 9), fillInts(scratch, N + 3, 2, 3);
  // CHECK-COUNT-3: "fallback":null
  transform(N, scratch + 2);
  printf("%ld\n", reverse(ROWS, N, N + 1, scratch));
  SHOW(scratch);
  printf("%ld\n", reverse(0, N, N + 1, NULL));
  // CHECK-NEXT: "fallback":"an access to 'scratch' leaves its private section"
  printf("%ld\n", reverse(ROWS, N, N, scratch));
  SHOW(x), SHOW(y), SHOW(scratch);
}
