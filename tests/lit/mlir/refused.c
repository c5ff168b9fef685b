// RUN: echo stale > %t && not mdhcc --emit=mlir %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not test -e %t
// RUN: mdhcc --emit=mlir -DFINE %s | mlir-opt-19 | FileCheck %s --check-prefix=NAMES
void f(int n, float *x, float *y, const int *at, float **rows) {
#ifndef FINE
  float sum = 0;
  // CHECK: refused.c:[[@LINE+1]]:1: error: Linalg cannot express this nest: 'sum' is a scan
#pragma mdh (scan(+):sum)
  for (int i = 0; i < n; ++i) y[i] = sum += x[i];
  // CHECK: refused.c:[[@LINE+1]]:1: error: {{.*}} 'y' is a scatter
#pragma mdh (+:y[at[i]])
  for (int i = 0; i < n; ++i) y[at[i]] += x[i];
  // CHECK: refused.c:[[@LINE+1]]:1: error: {{.*}} 'y' is stored at subscripts that are not affine
#pragma mdh independent
  for (int i = 0; i < n; ++i) y[at[i]] = x[i];
  // CHECK: refused.c:[[@LINE+1]]:1: error: {{.*}} 'rows' has rows behind pointers
#pragma mdh
  for (int i = 0; i < n; ++i) y[i] = rows[i][0];
  // CHECK: refused.c:[[@LINE+1]]:1: error: {{.*}} 'y' is stored in an inner loop
#pragma mdh (++)
  for (int i = 0; i < n; ++i)
    for (int k = 1; k < n; ++k) y[i * n + k] += y[i * n + k - 1];
  // CHECK: refused.c:[[@LINE+1]]:1: error: {{.*}} 'y' is stored only under a condition
#pragma mdh
  for (int i = 0; i < n; ++i)
    if (x[i] > 0) y[i] = 1;
#else
  // NAMES: func.func @"gr\C3\BCn"(
#pragma mdh name(grün)
  for (int i = 0; i < n; ++i) y[i] = x[i];
  // NAMES: func.func @malloc_2(
#pragma mdh name(malloc)
  for (int i = 0; i < n; ++i) y[i] = 1e-45f;
#endif
}
