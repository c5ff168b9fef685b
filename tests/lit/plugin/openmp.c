// The call names no variable that a `default` clause would refuse.
// RUN: clang %{plugin} -fopenmp -Wall -Werror -S -emit-llvm %s -o - | FileCheck %s
// CHECK: define internal void @rows.omp_outlined
// CHECK: call i32 @mdh1_begin

void rows(int n, float (*a)[64], float *out) {
#pragma omp parallel for default(none) shared(a, out, n)
  for (int row = 0; row < n; ++row) {
    float sum = 0;
#pragma mdh (+:sum)
    for (int k = 0; k < 64; ++k) sum += a[row][k];
    out[row] = sum;
  }
}
