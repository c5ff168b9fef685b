// Each kind of fusion runs as one call and gives the loops' results. A wrong guess runs the members.
// RUN: gcc -O1 %s -o %t.plain && %t.plain > %t.expected
// RUN: mdhcc -O1 --kernel-opt=0 %s -o %t
// RUN: rm -f %t.trace && env MDH_DEVICE=cpu MDH_TRACE=%t.trace %t | diff - %t.expected
// RUN: FileCheck %s < %t.trace
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 259, COLUMNS = 261 };
static int A[ROWS * COLUMNS], B[ROWS * COLUMNS], p[COLUMNS], q[ROWS], r[ROWS], s[COLUMNS];

struct Vector {
  int length, *data;
};

static void show(const int* values, int count) {
  unsigned hash = 0;
  for (int i = 0; i < count; ++i)
    hash = hash * 31 + (unsigned)values[i];
  printf("%u\n", hash);
}

// CHECK: "nests":["fusion.c:[[#@LINE+4]]","fusion.c:[[#@LINE+8]]"]
static void crossingSums(int n, int m) {
#pragma mdh region
  {
#pragma mdh
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < m; ++j)
        q[i] += A[i * m + j] * p[j];
#pragma mdh
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < m; ++j)
        s[j] += A[i * m + j] * r[i];
  }
}

// The second call's `x` is a shifted `y`.
// CHECK-NEXT: "nests":["fusion.c:[[#@LINE+7]]","fusion.c:[[#@LINE+10]]"]
// CHECK-NEXT: "nests":["fusion.c:[[#@LINE+6]]"]
// CHECK-NEXT: "nests":["fusion.c:[[#@LINE+8]]"]
static int narrowAndSum(const struct Vector* y, const int* x) {
  int sum = 0;
#pragma mdh region
  {
#pragma mdh
    for (int i = 0; i < y->length; ++i)
      y->data[i] = (signed char)(y->data[i] * 50);
#pragma mdh
    for (int i = 0; i < y->length; ++i)
      sum += y->data[i] * x[i];
  }
  return sum;
}

// CHECK-NEXT: "nests":["fusion.c:[[#@LINE+5]]","fusion.c:[[#@LINE+8]]"]
static void stencilOfFreedMap(int n, int m) {
#pragma mdh region
  {
    int* tripled = malloc(sizeof(int[n][m]));
#pragma mdh
    for (int i = 0; i < n * m; ++i)
      tripled[i] = A[i] * 3;
#pragma mdh
    for (int i = 1; i < n - 1; ++i)
      for (int j = 0; j < m; ++j)
        B[i * m + j] = tripled[(i - 1) * m + j] - tripled[(i + 1) * m + j];
    free(tripled);
  }
}

int main(void) {
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    A[i] = p[i % COLUMNS] = r[i % ROWS] = i * 7 % 19 - 9;
  crossingSums(ROWS, COLUMNS);
  printf("%d\n", narrowAndSum(&(struct Vector){ROWS, r}, q));
  printf("%d\n", narrowAndSum(&(struct Vector){COLUMNS - 1, p}, p + 1));
  stencilOfFreedMap(ROWS, COLUMNS);
  show(q, ROWS), show(s, COLUMNS), show(r, ROWS), show(B, ROWS * COLUMNS);
}
