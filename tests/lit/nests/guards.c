// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s
#include "Inputs/data.h"

enum { N = 64 };
static int a[4 * N], grid[8][8], limit;

static void shift(int n, int* x, int distance) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    x[i] = x[i + distance] + 1;
}

static void rows(int n, int* x, int pitch) {
#pragma mdh(, )
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < n; ++j)
      x[i * pitch + j] = x[i * pitch + j] / 2 + j;
}

static void constantRows(int n, int* x) {
#pragma mdh(, )
  for (int i = 0; i < 4; ++i)
    for (int j = 0; j < n; ++j)
      x[i * 8 + j] = x[i * 8 + j] / 2 + j;
}

static void keepOdd(int n, int* x, int count) {
#pragma mdh(scan(+) : count) independent
  for (int i = 0; i < n; ++i)
    if (x[i] % 2)
      x[count++] = x[i];
}

static void halveOdd(int n, int* to, const int* from) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (from[i] % 2)
      to[i] = from[i] / 2;
}

static void turn(int m, int n, int* to, const int* from) {
#pragma mdh(, )
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      to[(m - 1 - i) * n + (n - 1 - j)] = from[i * n + j];
}

static void countDown(int* x) {
#pragma mdh
  for (int i = 0; i < limit; ++i)
    x[i] = 0;
}

static void scale(int n, int* x, const int* factor) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    x[i] *= *factor;
}

static void wrap(unsigned char first, unsigned char end) {
#pragma mdh
  for (unsigned char i = first; i != end; ++i)
    a[i] += i;
}

static void wrapSubscript(int* x, unsigned offset) {
#pragma mdh
  for (unsigned i = 1; i < 9; ++i)
    x[i + offset] += 3;
}

#define SHOWN(call) (call, SHOW(a), SHOW(grid))

int main(void) {
  fillInts(a, 4 * N, 1, 99);
  // CHECK-COUNT-13: "fallback":null
  SHOWN(shift(N, a, N));
  SHOWN(shift(N, a, 0));
  SHOWN(rows(9, a, 9));
  SHOWN(rows(9, a + N, -9));
  SHOWN(constantRows(8, grid[0]));
  SHOWN((limit = 5, countDown(a)));
  SHOWN(scale(0, NULL, NULL));
  SHOWN(scale(9, a, a + 9));
  SHOWN(wrap(3, 250));
  SHOWN(wrapSubscript(a, 2));
  SHOWN(turn(5, 7, a, a + N));
  SHOWN(keepOdd(N, a, N));
  SHOWN(halveOdd(N, a, a));
  // CHECK-COUNT-9: "fallback":"
  SHOWN(keepOdd(N, a, 0));
  SHOWN(turn(5, 7, a, a));
  SHOWN(shift(N, a + 1, -1));
  SHOWN(rows(9, a, 8));
  SHOWN(constantRows(9, grid[0]));
  SHOWN(countDown(&limit));
  SHOWN(scale(9, a + N, a + N + 3));
  SHOWN(wrap(250, 3));
  SHOWN(wrapSubscript(a, -1u));
}
