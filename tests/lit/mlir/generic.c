// What no named operation fits.
// RUN: %{python} %S/Inputs/compare.py %s %t && FileCheck %s < %t.mlir
#include "Inputs/data.h"

#define FOR(i, n) for (int i = 0; i < (n); ++i)

// CHECK-LABEL: @epilogue
// CHECK-NOT: memref.alloc
// CHECK: linalg.matmul
// CHECK: linalg.generic
// CHECK: arith.maxnumf
static void epilogue(int n, const float *A, const float *B, const float *bias, float *C) {
#pragma mdh
  FOR(i, n) FOR(j, n) {
    float sum = 0;
    FOR(k, n) sum += A[i * n + k] * B[k * n + j];
    C[i * n + j] = fmaxf(sum + bias[j], 0);
  }
}

// CHECK-LABEL: @min_plus
// CHECK: iterator_types = ["parallel", "reduction", "parallel"]
static void min_plus(int n, const float *A, const float *B, float *C) {
#pragma mdh
  FOR(i, n) FOR(k, n) FOR(j, n) C[i * n + j] = fminf(C[i * n + j], A[i * n + k] + B[k * n + j]);
}

// Linalg's product would extend the sign.
// CHECK-LABEL: @bytes
// CHECK: arith.uitofp
static void bytes(int n, const unsigned char *x, const float *y, float *sum) {
#pragma mdh
  FOR(i, n) *sum += x[i] * y[i];
}

// CHECK-LABEL: @softmax
// CHECK-NOT: scf.for
// CHECK-COUNT-2: iterator_types = ["parallel", "reduction"]
// CHECK: iterator_types = ["parallel", "parallel"]
static void softmax(int m, int n, const float *x, float *y) {
#pragma mdh
  FOR(i, m) {
    float peak = -INFINITY, sum = 0;
    FOR(k, n) peak = fmaxf(peak, x[i * n + k]);
    FOR(k, n) sum += y[i * n + k] = expf(x[i * n + k] - peak);
    FOR(k, n) y[i * n + k] /= sum;
  }
}

// CHECK-LABEL: @stencil
// CHECK-NOT: memref.load
static void stencil(int m, int n, const float in[m][n], float out[m][n]) {
#pragma mdh
  for (int i = 1; i < m - 1; ++i)
    for (int j = 1; j < n - 1; j += 2) out[i][j] = in[i - 1][j] + in[i + 1][j] - 2 * in[i][j + 1];
}

// CHECK-LABEL: @triangle
static void triangle(int n, const float *A, const float *x, float *y) {
#pragma mdh
  FOR(i, n) FOR(k, i) y[i] += A[i * n + k] * x[k];
}

// CHECK-LABEL: @argmax
static float argmax(int n, const float *x) {
  float peak = -3;
  int where = -1, i;
#pragma mdh
  for (i = 0; i < n; ++i)
    if (x[i] > peak) peak = x[i], where = i;
  return peak + 10 * where + 100 * i;
}

typedef struct { unsigned scale, shift; } Map;
static Map then(Map f, Map g) { return (Map){f.scale * g.scale, f.shift * g.scale + g.shift}; }

// CHECK-LABEL: @compose
static float compose(int n, const float *x) {
  Map all = {1, 0};
#pragma mdh (then:all)
  FOR(i, n) all = then(all, (Map){3, (int)x[i]});
  return all.shift % 1000;
}

// CHECK-LABEL: @escape
// CHECK: scf.while
// CHECK: func.call @hypotf
// CHECK: math.tanh
static void escape(int n, const float *x, const float *table, float *y) {
#pragma mdh
  FOR(i, n) {
    int steps = 0, history[2] = {0, 0};
    for (int value = x[i] + 6; value != 1 && steps < 9; ++steps) {
      history[value % 2] += 1;
      value = value % 2 ? 3 * value + 1 : value / 2;
    }
    y[i] = steps > 0 ? table[history[0]] + hypotf(x[i], 3) + tanhf(x[i]) : y[i];
  }
}

// The right sides are out of range where the left ones decide.
// CHECK-LABEL: @guarded
// CHECK: arith.select {{.*}}, %is_false : i1
// CHECK: arith.select {{.*}}, %is_true, {{.*}} : i1
static void guarded(int n, const float *x, float *y) {
#pragma mdh
  FOR(i, n) {
    const unsigned bits = x[i] + 100;
    int count = 0;
    FOR(k, 40) if (k < 32 && (bits >> k & 1)) count += k + 1;
    FOR(k, 40) if (k >= 32 || (bits >> k & 1)) count += 2 * k;
    y[i] = count;
  }
}

int main(void) {
  static const unsigned char large[] = {200, 3, 255, 128, 7, 1, 0, 9, 130};
  void *x = a, *z = c;
  reset();
  for (int n = 0; n < 10; n += 3) {
    TRY(epilogue(n, a, b, a + 5, c));
    TRY(c[1] = NAN, min_plus(n, a, b, c));
    TRY(bytes(n, large, b, c));
    TRY(softmax(3, n, a, c));
    TRY(stencil(n + 1, 8, x, z));
    TRY(triangle(n, a, b, c));
    TRY(c[0] = argmax(n, a));
    TRY(c[0] = compose(n, a));
    TRY(escape(4 * n, a, b, c));
    TRY(guarded(n, a, c));
  }
}
