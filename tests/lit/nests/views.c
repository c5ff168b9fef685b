// RUN: mdhcc --emit=ir %s | FileCheck %s

// CHECK-LABEL: nest "flat
// CHECK: argument C: f32 strides (index(ldc), 1)
// CHECK: require {{.*}} else "rows of 'C' overlap"
// CHECK-NOT: require
// CHECK: hom (i < i_count, j < j_count, reduce k < k_count) when 0 < k_count
// CHECK: md_hom(*, (++, ++, +))
// CHECK: inp_view A: (i, j, k) -> (i, k)
// CHECK: result C_acc: f32 by + into C[i, j]
void flat(int m, int n, int depth, const float* A, int lda, const float* B, float* C, int ldc) {
#pragma mdh(, , + : C[i * ldc + j])
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < depth; ++k)
        C[i * ldc + j] += A[i * lda + k] * B[k * n + j];
}

static inline int at(int y, int x, int width) { return y * (width + 2) + x; }

// CHECK-LABEL: nest "throughCallsAndPointers
// CHECK-DAG: inp_view in: (y, x) -> (y, x + 1)
// CHECK-DAG: inp_view in: (y, x) -> (y + 2, x + 1)
// CHECK-DAG: out_view out: (y, x) -> (y, x)
void throughCallsAndPointers(int h, int w, const float* in, float* out) {
#pragma mdh
  for (int y = 1; y <= h; ++y) {
    float* row = out + (y - 1) * w;
    for (int x = 0; x < w; ++x)
      *(row + x) = in[at(y - 1, x + 1, w)] + in[at(y + 1, x + 1, w)];
  }
}

// A cleared target and dead counters leave one hom, with one store.
// CHECK-LABEL: nest "cleared
// CHECK: hom (i < 30, j < 50, reduce k < 40) {
// CHECK: init {
// CHECK: finish {
// CHECK-NEXT: P[i, j] = P_acc
// CHECK-NOT: {{hom \(|epilogue}}
double L[30][40], R[40][50], P[30][50];
void cleared(void) {
  int i, j, k;
#pragma mdh
  for (i = 0; i < 30; i++)
    for (j = 0; j < 50; j++) {
      P[i][j] = 0;
      for (k = 0; k < 40; k++)
        P[i][j] += L[i][k] * R[k][j];
    }
}

// CHECK-LABEL: nest "bothDirections
// CHECK: hom (reduce i < i_count, j < j_count)
// CHECK: hom (i < i_count, reduce j < j_count)
void bothDirections(int m, int n, const float A[m][n], float* columns, float* rows) {
#pragma mdh(+ : columns[j], + : rows[i])
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) {
      columns[j] += A[i][j];
      rows[i] += A[i][j];
    }
}

// CHECK-LABEL: nest "structured
// CHECK: disjoint y, x or same
// CHECK-NOT: {{exit|scope}}
// CHECK: for k
// CHECK-NOT: {{exit|scope}}
void structured(int n, int rounds, const int* x, int* y) {
#pragma mdh(++)
  for (int i = 0; i < n; ++i) {
    int value = x[i];
    y[i] = value;
    if (value < 0)
      continue;
    for (int k = 0; k < rounds; ++k)
      value = value / 2 + k;
    y[i] = value;
  }
}
