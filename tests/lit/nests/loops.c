// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-32: "fallback":null
#include "Inputs/data.h"

#include <limits.h>
#include <stddef.h>

enum { N = 24 };
static int in[N][N], out[N][N];
static int shared;

static void run(int m, int n, int step) {
  int i = -1, j = -2, last = -3, where = -4;
  long sum = 0;
#pragma mdh(, )
  for (i = m - 1; i >= 0; i -= step)
    for (j = i > 2 ? i - 2 : 0; j < n && j < i + 3; ++j) {
      last = in[i][j];
      out[i][j] += last;
      if (last > 90)
        where = i * N + j;
    }
  printf("%d %d %d %d\n", i, j, last, where);

#pragma mdh(+ : sum, + : sum)
  for (size_t a = m; a > 0; --a)
    for (unsigned char b = 1; b != n + 1; ++b)
      sum += in[a - 1][b - 1] * b;

#pragma mdh(+ : sum)
  for (int k = INT_MAX - m; k < INT_MAX; ++k)
    sum += k % 1000 + in[0][INT_MAX - k];

#pragma mdh(++)
  for (int *p = out[1], k = 3; p < out[1] + n; ++p, k += 2)
    *p += k;

#pragma mdh(+ : sum)
  for (long long k = 1LL << 40; k <= (1LL << 40) + n; k += 3)
    sum += k;

#pragma mdh(++)
  for (shared = 0; shared + 1 < n; ++shared)
    out[2][shared] ^= in[3][shared];

#pragma mdh(, + : row)
  for (i = 0; i < m; ++i) {
    int row = i;
    for (j = i; j > 0; j -= 2)
      row += in[i][j];
    out[i][0] = row;
  }

#pragma mdh(++)
  for (unsigned k = 1; k <= (unsigned)n; k += 2)
    out[4][k - 1] = k > 1 ? in[4][k - 2] : 0;
  printf("%ld %d %d %d\n", sum, shared, i, j);
  SHOW(out);
}

int main(void) {
  fillInts(in[0], N * N, -99, 99);
  run(23, 19, 1);
  run(17, 23, 3);
  run(0, 5, 1);
  run(5, 0, 2);
}
