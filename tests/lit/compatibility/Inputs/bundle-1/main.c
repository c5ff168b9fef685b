// Uses each part of the runtime's ABI: a region with hooks and a fusion, a gather, row pointers, an epilogue.
#include <stdio.h>

enum { N = 4096 };
static unsigned a[N], b[N], order[N];

static unsigned total(int n, unsigned** rows) {
  unsigned sum = 0;
  int i;
#include "mdh/calls/1_total.inc" /* #pragma mdh ( +:sum ) name(total) */
  for (i = 0; i < n; ++i)
    sum += rows[1][i] * a[order[i]];
  return sum + i;
}

int main(void) {
  for (int i = 0; i < N; ++i)
    order[i] = i * 7 % N;
  unsigned* rows[] = {a, b};
#include "mdh/calls/2_region.inc" /* #pragma mdh region */
  for (int step = 0; step < 3; ++step) {
#include "mdh/calls/3_main_22.inc" /* #pragma mdh */
    for (int i = 0; i < N; ++i)
      b[i] = a[i] * 3 + i;
#include "mdh/calls/4_main_25.inc" /* #pragma mdh */
    for (int i = 0; i < N; ++i)
      a[i] ^= b[i] >> 1;
    printf("%u %u\n", a[9], total(N, rows));
  }
  return 0;
}


#include "mdh/copies.inc"
