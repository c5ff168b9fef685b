// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-4: "fallback":null
#include "Inputs/data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGER(a, b)                                                                                                   \
  ({                                                                                                                   \
    __typeof__(a) first = (a), second = (b);                                                                           \
    first > second ? first : second;                                                                                   \
  })

enum { N = 200 };
typedef struct {
  int rows, stride;
  int* data;
} Matrix;
typedef struct {
  short low, high;
  int parts[2];
} Range;

static int x[N], y[N], z[N], offset = 7;
static Range ranges[N];

static int shifted(int value) { return value + offset; }
static int* element(Matrix m, int row, int column) { return &m.data[row * m.stride + column]; }
static void order(int* a, int* b) {
  if (*a <= *b)
    return;
  int held = *a;
  *a = *b, *b = held;
}
static Range around(int value) {
  static const int widths[] = {1, 5, 9};
  return (Range){.low = value - widths[abs(value) % 3], .high = value, .parts = {value / 2}};
}
static int firstSquareAbove(int value) {
  for (int root = 0; root < 12; ++root)
    if (root * root > value)
      return root;
  return -1;
}

static void members(const Matrix* m, int columns) {
#pragma mdh(, )
  for (int i = 0; i < m->rows; ++i)
    for (int j = 0; j < columns; ++j)
      *element(*m, i, j) += i - j;
}

int main(void) {
  int offset = 1000, n = N;
  fillInts(x, N, -99, 99);
#pragma mdh(++)
  for (int i = 0; i < n; ++i) {
    int a = x[i], b = x[n - 1 - i], steps = 0;
    order(&a, &b);
    switch (a & 7) {
    case 0:
      continue;
    case 1:
      a = -a;
    case 2 ... 4:
      b += LARGER(a, 3);
      break;
    default:
      do
        b /= 2;
      while (++steps < 3 && b-- > 0);
    }
    y[i] = shifted(a) + offset * b + steps + firstSquareAbove(x[i]);
  }
#pragma mdh(++)
  for (int i = 0; i < n; ++i) {
    ranges[i] = x[i] > 0 ? around(x[i]) : around(-x[i] / 3);
    float real = floorf(x[i] * 0.25f);
    int bits, window[4];
    memcpy(&bits, &real, sizeof bits);
    memset(window, 0, sizeof window);
    window[i & 3] = around(i).high;
    z[i] = __builtin_popcount(bits) + window[1] + !!signbit(real) + isfinite(1 / real) + lrintf(real / 3);
  }
  members(&(Matrix){9, 20, y}, 17);
  members(&(Matrix){0, 20, NULL}, 17);
  SHOW(y);
  SHOW(z);
  SHOW(ranges);
}
