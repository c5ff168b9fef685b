// Arrays of small whole numbers, whose sums are exact in any order.
#include <math.h>
#include <stdio.h>

enum { SIZE = 4096 };
static float a[SIZE], b[SIZE], c[SIZE];

static void reset(void) {
  for (int i = 0; i < SIZE; ++i) {
    a[i] = i * 7 % 11 - 5;
    b[i] = i * 5 % 13 - 6;
    c[i] = i % 3;
  }
}

static void show(const char *what) {
  double sum = 0;
  for (int i = 0; i < SIZE; ++i)
    sum += (isnan(c[i]) ? 77 : isinf(c[i]) ? 99 : c[i]) * (i % 61 + 1);
  printf("%s: %.7g\n", what, sum);
  reset();
}

#define TRY(...) (__VA_ARGS__, show(#__VA_ARGS__))
