// Each nest gets its named operation, whatever the order and names of its loops, and computes what the C does.
// RUN: %{python} %S/Inputs/compare.py %s %t && grep -o 'func.func @.*(\|linalg\..*' %t.mlir | FileCheck %s --implicit-check-not=linalg.
// RUN: %{python} %S/Inputs/compare.py %s %t --mlir-form=generic
// RUN: grep -o 'linalg\.[a-z_0-9]*' %t.mlir | not grep -v 'generic\|yield\|index'
#include "Inputs/data.h"

#define FOR(i, n) for (int i = 0; i < (n); ++i)

// CHECK-LABEL: @shuffled
// CHECK: linalg.matmul ins(%A_view, %B_view
static void shuffled(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]) {
#pragma mdh
  FOR(x, K) FOR(y, N) FOR(z, M) C[z][y] = B[x][y] * A[z][x] + C[z][y];
}

// CHECK-LABEL: @transposed
// CHECK: linalg.fill
// CHECK: linalg.matmul_transpose_b
static void transposed(int M, int N, int K, int ld, const float *A, const float *B, float *C) {
#pragma mdh
  FOR(i, M) FOR(j, N) {
    float sum = 0;
    FOR(k, K) sum += A[i * ld + k] * B[j * ld + k];
    C[i * ld + j] = sum;
  }
}

// CHECK-LABEL: @constant
// CHECK: linalg.matmul {{.*}} : memref<3x4xf32, strided<[4, 1]>>, memref<4x5xf32
static void constant(const float *A, const float *B, float *C) {
#pragma mdh
  FOR(i, 3) FOR(j, 5) FOR(k, 4) C[i * 5 + j] += A[i * 4 + k] * B[k * 5 + j];
}

// CHECK-LABEL: @batched
// CHECK: linalg.batch_matmul ins
static void batched(int L, int n, const float A[L][n][n], const float B[L][n][n], float C[L][n][n]) {
#pragma mdh
  FOR(i, n) FOR(l, L) FOR(k, n) FOR(j, n) C[l][i][j] += A[l][i][k] * B[l][k][j];
}

// CHECK-LABEL: @mixed
// CHECK: linalg.matvec {{.*}}xi8{{.*}}xf16
static void mixed(int n, const signed char *A, const _Float16 *x, float *y) {
#pragma mdh
  FOR(i, n) FOR(k, n) y[i] += (float)A[i * n + k] * (float)x[k];
}

// CHECK-LABEL: @columns
// CHECK: linalg.vecmat
static void columns(int m, int n, const float *A, const float *x, float *y) {
#pragma mdh
  FOR(i, m) FOR(j, n) y[j] += A[i * n + j] * x[i];
}

// CHECK-LABEL: @dot
// CHECK: linalg.dot
static float dot(int n, int step, const float *x, const float *y) {
  float sum = 1;
#pragma mdh
  for (int i = n - 1; i >= 0; --i) sum += x[i * step] * y[i];
  return sum;
}

// CHECK-LABEL: @filter
// CHECK: linalg.conv_1d ins
static void filter(int n, int m, const float *x, const float *w, float *y) {
#pragma mdh
  for (int i = 2; i < n; ++i) FOR(k, m) y[i] += w[k] * x[i + k - 2];
}

// CHECK-LABEL: @image
// CHECK: linalg.conv_2d ins
static void image(int H, int W, const float in[H][W], const float w[3][3], float out[H][W]) {
#pragma mdh
  FOR(y, H - 2) FOR(x, W - 2) FOR(r, 3) FOR(s, 3) out[y][x] += in[y + r][x + s] * w[r][s];
}

// CHECK-LABEL: @layer
// CHECK: linalg.conv_2d_nhwc_fhwc {dilations = dense<[1, 3]> : tensor<2xi64>, strides = dense<[2, 1]>
static void layer(int N, int H, int C, int P, const float in[N][H][H][C], const float w[C][2][2][C], float out[N][P][P][C]) {
#pragma mdh
  FOR(f, C) FOR(n, N) FOR(r, 2) FOR(p, P) FOR(q, P) FOR(s, 2) FOR(k, C)
    out[n][p][q][f] += in[n][2 * p + r][q + 3 * s][k] * w[f][r][s][k];
}

// CHECK-LABEL: @planes
// CHECK: linalg.conv_2d_nchw_fchw {{.*}} : memref<1x?x?x?xf32
static void planes(int H, int C, int R, const float in[C][H][H], const float w[C][C][R][R], float out[C][H][H]) {
#pragma mdh
  FOR(f, C) FOR(p, H - R) FOR(q, H - R) FOR(k, C) FOR(r, R) FOR(s, R) out[f][p][q] += in[k][p + r][q + s] * w[f][k][r][s];
}

// CHECK-LABEL: @depthwise
// CHECK: linalg.depthwise_conv_2d_nhwc_hwc
static void depthwise(int H, int C, const float in[H][H][C], const float w[3][3][C], float out[H][H][C]) {
#pragma mdh
  FOR(p, H - 2) FOR(q, H - 2) FOR(k, C) FOR(r, 3) FOR(s, 3) out[p][q][k] += in[p + r][q + s][k] * w[r][s][k];
}

// CHECK-LABEL: @largest
// CHECK: linalg.fill
// CHECK: linalg.map
// CHECK: linalg.yield
// CHECK: linalg.pooling_nhwc_max {{.*}} strides = dense<[2, 2]>
static void largest(int N, int P, int C, const float in[N][2 * P][2 * P][C], float out[N][P][P][C]) {
#pragma mdh
  FOR(n, N) FOR(p, P) FOR(q, P) FOR(k, C) {
    float peak = -INFINITY;
    FOR(r, 2) FOR(s, 2) peak = fmaxf(peak, in[n][2 * p + r][2 * q + s][k]);
    out[n][p][q][k] = peak;
  }
}

// CHECK-LABEL: @window_sums
// CHECK: linalg.pooling_nwc_sum
static void window_sums(int n, int m, const float *x, float *y) {
#pragma mdh
  FOR(i, n) FOR(k, m) y[i] += x[i + k];
}

// CHECK-LABEL: @transpose
// CHECK: linalg.transpose {{.*}} permutation = [2, 0, 1]
static void transpose(int L, int M, int N, const float in[L][M][N], float out[N][L][M]) {
#pragma mdh
  FOR(j, M) FOR(i, L) FOR(k, N) out[k][i][j] = in[i][j][k];
}

// CHECK-LABEL: @broadcast
// CHECK: linalg.broadcast {{.*}} dimensions = [0, 2]
static void broadcast(int L, int M, int N, const float *in, float out[L][M][N]) {
#pragma mdh
  FOR(k, N) FOR(i, L) FOR(j, M) out[i][j][k] = in[j];
}

// CHECK-LABEL: @reverse
// CHECK: linalg.copy
static void reverse(int n, const float *in, float *out) {
#pragma mdh
  FOR(i, n) out[i] = in[n - 1 - i];
}

int main(void) {
  static signed char bytes[25] = {-3, 4, -128, 7, 1, 127, 9};
  static _Float16 halves[5] = {0.5, -2, 3, 1, 4};
  void *x = a, *y = b, *z = c;
  reset();
  for (int n = 1; n < 6; n += 4) {
    TRY(shuffled(n, n + 1, n + 2, x, y, z));
    TRY(transposed(n, 3, n - 1, 9, x, y, z));
    TRY(constant(x, y, z));
    TRY(batched(3, n, x, y, z));
    TRY(mixed(n, bytes, halves, z));
    TRY(columns(n - 1, 7, x, y, z));
    TRY(c[0] = dot(n - 1, -2, a + 100, y));
    TRY(filter(3 * n, n, x, y, z));
    TRY(image(n + 1, n + 3, x, y, z));
    TRY(layer(2, 11, 3, n, x, y, z));
    TRY(planes(n + 2, 3, 2, x, y, z));
    TRY(depthwise(n, 4, x, y, z));
    TRY(a[0] = a[7] = NAN, largest(2, n, 3, x, z));
    TRY(window_sums(9, n - 1, x, z));
    TRY(transpose(2, n, 4, x, z));
    TRY(broadcast(2, n, 4, x, z));
    TRY(reverse(n, x, z));
  }
  TRY(largest(0, 1, 1, NULL, z));
}
