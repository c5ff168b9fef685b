// gcc gets whole-vector instructions for a minimum, an FMA and halves, in every instruction set.
// REQUIRES: x86_64
// RUN: mdhcc --emit=cpu %s -o %t.c
// DEFINE: %{gcc} = gcc -O1 -Wall -Werror -Wno-psabi -S %t.c -o -
// RUN: %{gcc} -DMDH_VECTOR_BYTES=16 | grep 'minps.*xmm'
// RUN: %{gcc} -DMDH_VECTOR_BYTES=32 -mavx2 -mfma -mf16c | FileCheck %s -DREGISTER=ymm
// RUN: %{gcc} -DMDH_VECTOR_BYTES=64 -mavx512bw -mfma -mf16c | FileCheck %s -DREGISTER=zmm
// It also takes a choice between two vectors, which it refuses if only one of their types has `may_alias`.
// RUN: mdhcc --emit=cpu %S/../../benchmarks/kernels/min_plus.c | gcc -fsyntax-only -Wall -Werror -Wno-psabi -x c -
// CHECK-DAG: vminps {{.*}}[[REGISTER]]
// CHECK-DAG: vcvtph2ps {{.*}}[[REGISTER]]
// CHECK-DAG: vcvtps2ph {{.*}}[[REGISTER]]
// CHECK-DAG: vfmadd{{[0-9]+}}ps {{.*}}[[REGISTER]]
#include <math.h>

float least(int n, const float *x, const float *y) {
  float best = INFINITY;
#pragma mdh (min:best)
  for (int i = 0; i < n; ++i) best = fminf(best, fmaf(x[i], y[i], 1));
  return best;
}

void halve(int n, _Float16 *x) {
#pragma mdh
  for (int i = 0; i < n; ++i) x[i] /= 2;
}
