// Uses each part of the runtime's ABI: a region with hooks and a fusion, a gather, row pointers, an epilogue.
#include <stdio.h>

enum { N = 4096 };
static unsigned a[N], b[N], order[N];

static unsigned total(int n, unsigned** rows) {
  unsigned sum = 0;
  int i;
#pragma mdh ( +:sum ) name(total)
  for (i = 0; i < n; ++i)
    sum += rows[1][i] * a[order[i]];
  return sum + i;
}

int main(void) {
  for (int i = 0; i < N; ++i)
    order[i] = i * 7 % N;
  unsigned* rows[] = {a, b};
#pragma mdh region
  for (int step = 0; step < 3; ++step) {
#pragma mdh
    for (int i = 0; i < N; ++i)
      b[i] = a[i] * 3 + i;
#pragma mdh
    for (int i = 0; i < N; ++i)
      a[i] ^= b[i] >> 1;
    printf("%u %u\n", a[9], total(N, rows));
  }
  return 0;
}
