// What the vectoriser does with loops of uneven length, arrays of structs and sparse rows. Nothing here rounds.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s
// RUN: mdhcc --emit=cpu %s | FileCheck %s --check-prefix=CPU
// CHECK-COUNT-7: "fallback":null
// CHECK-NEXT: "fallback":"{{.*}}overlap
#include "Inputs/data.h"

enum { N = 203 };

// Several registers go through the loop together, and only the count is kept for lanes that have left.
// CPU-LABEL: MDH_KERNEL({{.*}}collatz
// CPU:       for (;;)
// CPU:       inside[ri] = inside[ri] &
// CPU:       if (!mdh_any(joint))
// CPU-NOT:   mdh_select({{.*}}inside
// CPU:       steps[ri] += {{.*}}inside[ri]
// CPU:       mdh_end_trip();
static void collatz(int n, const int* start, int* out) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    int steps = 0;
    for (int x = start[i]; x != 1; ++steps)
      x = x & 1 ? 3 * x + 1 : x >> 1;
    out[i] = steps;
  }
}

// Lanes that have returned must not divide.
// CPU-LABEL: MDH_KERNEL({{.*}}divisors
// CPU:       mdh_divide_lanes(
static int gcd(int a, int b) {
  for (;;) {
    if (b == 0)
      return a;
    const int rest = a % b;
    a = b, b = rest;
  }
}
static void divisors(int n, const int* a, int* out) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    out[i] = gcd(a[i] * 104729, -a[i + 1]) + 100 * __builtin_clz(a[i] * 0x1fffffffu) + __builtin_popcount(-a[i]);
}

typedef struct {
  int x, y, z;
} Point;

// CPU-LABEL: MDH_KERNEL({{.*}}shift
// CPU:       mdh_permute(
// CPU-COUNT-3: {{mdh_store|mdh_stream}}(intv, points[
static void shift(int n, const int* by, Point* points) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    points[i].z += by[i];
    points[i].x -= by[i];
    points[i].y *= 2;
  }
}

// With `from == to` a member reads the one stored before it, so the stores cannot wait for each other.
// CPU-LABEL: MDH_KERNEL({{.*}}rotate
// CPU-NOT:   {{mdh_store|mdh_stream}}(intv, to[
static void rotate(int n, const Point* from, Point* to) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    to[i].x = from[i].y;
    to[i].y = from[i].z;
    to[i].z = from[i].x;
  }
}

// CPU-LABEL: MDH_KERNEL({{.*}}sparse{{.*}}along_loops
// CPU:       int y_kept = y[i];
// CPU:       x[mdh_single((index_t)column[k + lane])]
// CPU:       y[i] = y_kept;
static void sparse(int n, const int* start, const int* column, const int* value, const int* x, int* y) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int k = start[i]; k < start[i + 1]; ++k)
      y[i] += value[k] * x[column[k]];
}

int main(void) {
  static int numbers[3 * N], out[N], column[4 * N], value[4 * N], start[N + 1];
  fillInts(numbers, 3 * N, 1, 999);
  collatz(N, numbers, out);
  SHOW(out);
  divisors(N, numbers, out);
  SHOW(out);
  static Point points[N];
  fillInts(&points[0].x, 3 * N, -99, 99);
  shift(N, numbers, points);
  rotate(N, points, points);
  SHOW(points);

  fillInts(column, 4 * N, 0, N - 1);
  fillInts(value, 4 * N, -9, 9);
  for (int i = 0; i < N; ++i)
    start[i + 1] = start[i] + (i % 20 == 0 ? 21 : i % 5);
  sparse(N, start, column, value, numbers, out);
  SHOW(out);
  // The host scans the rows as one only if they are in order. Here one in the middle reaches into `y`.
  static int memory[2 * N];
  fillInts(memory, 2 * N, -9, 9);
  sparse(N, start, column, value, memory, memory + N);
  column[start[N]] = N + 1;
  sparse(N, start, column, value, memory, memory + N);
  start[N / 2] = start[N] + 1;
  sparse(N, start, column, value, memory, memory + N);
  SHOW(memory);
}
