// __bf16 becomes bf16.
// RUN: %{python} %S/Inputs/compare.py %s %t
// RUN: FileCheck %s < %t.mlir
#include "Inputs/data.h"

typedef struct {
  _Float16 half;
  __bf16 bfloat;
} Pair;

// CHECK-LABEL: @product
// CHECK: linalg.matvec {{.*}}xbf16{{.*}}xf16
static void product(int n, const __bf16 *A, const _Float16 *x, float *y) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int k = 0; k < n; ++k) y[i] += (float)A[i * n + k] * (float)x[k];
}

// CHECK-LABEL: @narrow
// CHECK: arith.truncf {{.*}} f32 to bf16
static void narrow(int n, const float *x, __bf16 *y) {
#pragma mdh
  for (int i = 0; i < n; ++i) y[i] = x[i] / 7;
}

// CHECK-LABEL: @both
// CHECK-NOT: linalg.dot
// CHECK: i16 to bf16
static void both(int n, const Pair *pairs, float *y) {
#pragma mdh(+ : y[0])
  for (int i = 0; i < n; ++i) y[0] += (float)pairs[i].half * (float)pairs[i].bfloat;
}

int main(void) {
  static __bf16 bfloats[25];
  static _Float16 halves[5] = {0.5, -2, 3, 1, 4};
  static Pair pairs[3] = {{1, 2}, {3, -4}, {0.5, 6}};
  reset();
  narrow(25, a, bfloats);
  TRY(product(5, bfloats, halves, c));
  TRY(both(3, pairs, c));
}
