// The guards of triangles, bands and clamps have no loops, and know the rows of a block from those of its neighbours.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s
// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=IR
// IR-NOT: found
#include "Inputs/data.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { LD = 24 };
static int M[LD * LD];

void rankUpdate(int n, int m, int ld, int* C, const int* A) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j <= i; ++j)
      for (int k = 0; k < m; ++k)
        C[i * ld + j] -= A[i * ld + k] * A[j * ld + k];
}

void band(int n, int width, int* y, const int* A) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = MAX(0, i - width); j <= MIN(n - 1, i + width); ++j)
      y[i] += j != i ? A[i * n + j] : 0;
}

void clamped(int n, int shift, int* y, const int* x) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int k = 0; k < 3; ++k)
      y[i] += x[MIN(MAX(i + k + shift, 0), n - 1)];
}

int main(void) {
  fillInts(M, LD * LD, -9, 9);
  // CHECK: "fallback":null
  rankUpdate(16, 8, LD, M + 8, M);
  // CHECK-NEXT: "fallback":"'C' and 'A' overlap
  rankUpdate(16, 8, LD, M + 7, M);

  // The first element that is read is A[1], and the last A[n * n - 2].
  int* A = M + LD;
  // CHECK-NEXT: "fallback":null
  // CHECK-NEXT: "fallback":"
  // CHECK-NEXT: "fallback":null
  // CHECK-NEXT: "fallback":"
  // CHECK-NEXT: "fallback":null
  band(10, 2, A - 9, A);
  band(10, 2, A - 8, A);
  band(10, 2, A + 99, A);
  band(10, 2, A + 98, A);
  band(10, 0, A + 5, A);

  // CHECK-NEXT: "fallback":null
  // CHECK-NEXT: "fallback":"
  // CHECK-NEXT: "fallback":null
  // CHECK-NEXT: "fallback":"
  clamped(10, -5, A + 7, A);
  clamped(10, -5, A + 6, A);
  clamped(10, 4, A - 6, A);
  clamped(10, 4, A - 5, A);
  SHOW(M);
}
