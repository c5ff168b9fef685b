// Right numbers do not show which loops run in lanes, or that a stencil's interior tests nothing.
// RUN: mdhcc --emit=cpu %s | FileCheck %s
// RUN: mdhcc -O1 %s -o %t -lm
// RUN: env MDH_DEVICE=cpu MDH_THREADS=3 MDH_VERIFY=1 %t
#include <math.h>

// CHECK-LABEL: MDH_KERNEL({{.*}}softmax{{.*}}_along_loops)
// CHECK: peak_acc[uj] = mdh_max_lanes(
// CHECK: sum_acc[uj] +=
// CHECK: mdh_load(floatv, y[{{.*}}]) / mdh_splat(floatv, sum)
static void softmax(int n, int m, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    float peak = x[i * m], sum = 0;
    for (int j = 1; j < m; ++j)
      peak = fmaxf(peak, x[i * m + j]);
    for (int j = 0; j < m; ++j)
      sum += y[i * m + j] = expf(x[i * m + j] - peak);
    for (int j = 0; j < m; ++j)
      y[i * m + j] /= sum;
  }
}

// In place, each step of the second loop reads what the one before wrote.
// CHECK-LABEL: MDH_KERNEL({{.*}}shift
static void shift(int n, int m, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int j = 0; j < m; ++j)
      sum += x[i * m + j];
    for (int j = 1; j < m; ++j)
      y[i * m + j] = x[i * m + j - 1] + sum;
  }
}

// CHECK-LABEL: MDH_KERNEL({{.*}}smooth{{.*}}_interior)
// CHECK: y_next[REG_I][REG_J];
// CHECK-NOT: {{if \(|\?|mdh_max|%}}
// CHECK: y_next[ri][rj] =
static void smooth(int n, int m, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) {
      int above = i - 1;
      if (above < 0)
        above = 0;
      const float left = j > 0 ? x[i * m + j - 1] : 0;
      y[i * m + j] = x[above * m + j] + x[i * m + j] + left + x[i * m + (j + 1) % m];
    }
}

// CHECK-LABEL: MDH_KERNEL({{.*}}transpose{{.*}}_transposing)
// CHECK: mdh_swap_lanes(
static void transpose(int n, int m, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      y[j * n + i] = x[i * m + j];
}

// CHECK-LABEL: MDH_KERNEL({{.*}}product{{.*}}_dense_rows)
// CHECK-LABEL: MDH_KERNEL({{.*}}product{{.*}}_short_rows)
// CHECK: mdh_swap_lanes(
static void product(int n, int m, int pitch, const float* a, float* y) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      y[i] += a[i * pitch + j] * a[j];
}

int main(void) {
  enum { rows = 37, most = 150 };
  static float x[rows * most], y[rows * most];
  const int lengths[] = {1, 2, 3, 4, 5, 37, most};
  for (int each = 0; each < 7; ++each) {
    const int m = lengths[each];
    for (int at = 0; at < rows * m; ++at)
      x[at] = at * 7 % 23 - 11;
    smooth(rows, m, x, y);
    transpose(rows, m, x, y);
    product(rows, m, m, x, y);
    product(rows, m - 1, m, x, y);
    shift(rows, m, y, y);
    softmax(rows, m, x, y);
  }
}
