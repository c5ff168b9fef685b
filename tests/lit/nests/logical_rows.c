// Kernels evaluate every term of an `||`, also in rows that the loop skips once the result is true.
// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s
// CHECK: "fallback":null
#include <stdio.h>
#include <stdlib.h>

enum { N = 2000 };

int main(void) {
  long** rows = malloc(N * sizeof *rows);
  for (int i = 0; i < N; ++i)
    rows[i] = calloc(N + i % 3, sizeof **rows);
  rows[1][2] = 99;
  int any = 0;
#pragma mdh(|| : any)
  for (int i = 0; i < N; ++i)
    any = any || rows[i >> 1][i] > 90;
  printf("%d\n", any);
}
