// Sums that round give the same bits for any number of threads, in every default variant.
// RUN: mdhcc -O2 %s -o %t
// RUN: env MDH_DEVICE=cpu MDH_THREADS=1 %t > %t.1
// RUN: env MDH_DEVICE=cpu MDH_THREADS=2 %t | diff %t.1 -
// RUN: env MDH_DEVICE=cpu MDH_THREADS=3 %t | diff %t.1 -
// RUN: env MDH_DEVICE=cpu MDH_THREADS=8 %t | diff %t.1 -
// The data does round: the original loops differ.
// RUN: env MDH_DEVICE=seq %t | not diff %t.1 -
#include <stdio.h>
#include <string.h>

enum { SIZE = 1 << 20 };
static float a[SIZE], b[SIZE], c[SIZE];

static void report(void) {
  unsigned hash = 0;
  for (size_t at = 0; at < sizeof c; ++at)
    hash = hash * 31 + ((unsigned char *)c)[at];
  printf("%u\n", hash);
  memset(c, 0, sizeof c);
}

static void product(int m, int n, int depth) {
  #pragma mdh ( ,, +:c[i * n + j] )
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < depth; ++k)
        c[i * n + j] += a[i * depth + k] * b[k * n + j];
  report();
}

static void sums(int m, int n) {
  #pragma mdh ( , +:c[i] )
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      c[i] += a[i * n + j] * b[j];
  report();
  #pragma mdh ( +:c[j], )
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      c[j] += a[i * n + j];
  report();
}

int main(void) {
  for (int at = 0; at < SIZE; ++at) {
    a[at] = 1.0f / (1 + at % 97);
    b[at] = 1.0f / (3 + at % 89);
  }
  product(203, 611, 577);
  product(5, 33, 20011);
  product(17, 1000, 1001);
  sums(1, SIZE - 3);
  sums(1021, 1013);
  sums(50021, 19);
  return 0;
}
