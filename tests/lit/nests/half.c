// _Float16: every conversion, Clang's excess precision, and halves as targets.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: env MDH_DEVICE=cpu MDH_ISA=baseline MDH_VERIFY=1 %t.mdh | diff %t.expected -
// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=IR
// RUN: mdhcc --emit=cpu %s | FileCheck %s --check-prefix=CPU
// RUN: mdhcc --emit=cpu %s | gcc -fsyntax-only -Wall -Werror -Wno-psabi -x c -
// CHECK-COUNT-7: "fallback":null
#include "Inputs/data.h"

#include <math.h>
#include <string.h>

typedef _Float16 half;
enum { ALL = 1 << 16, N = 21 };
static half all[ALL], narrowed[6][ALL], x[N * N], y[N * N], sums[N * N], computed[N * N][8], global = 5;
static float widened[ALL], mixed[N * N][4], product[N * N];
static struct Point {
  half weight;
  short label;
} points[N], heaviest;

static half larger(half a, half b) { return a > b ? a : b; }

// The panels hold floats, converted in vectors.
// CPU-LABEL: variant "cpu_packed"
// CPU: B_copied = mdh_half_value_lanes(
// CPU: A_copied = mdh_half_value_lanes(
static void multiply(int n, const half* A, const half* B, float* C) {
#pragma mdh(, , + : C[i * n + j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        C[i * n + j] += (float)A[i * n + k] * (float)B[k * n + j];
}

static void convert(void) {
  for (int i = 0; i < ALL; ++i)
    memcpy(&all[i], &(unsigned short){i}, sizeof(half));
#pragma mdh
  for (int i = 0; i < ALL; ++i) {
    const float value = all[i] == all[i] ? all[i] : 0;
    // Halfway to the next one, and just beside that, where a float would round a double the wrong way.
    const float tie = value + (fabsf(value) < 0x1p-14f ? 0x1p-25f : ldexpf(1, ilogbf(fminf(fabsf(value), 65504)) - 11));
    widened[i] = isnan((float)all[i]) ? -1 : all[i];
    narrowed[0][i] = tie;
    narrowed[1][i] = tie * (1 + 0x1p-40);
    narrowed[2][i] = tie * (1 - 0x1p-40);
    narrowed[3][i] = value * 1.0009f;
    narrowed[4][i] = (i - 30000) * (i % 3 ? 1L : 1L << i % 40);
    narrowed[5][i] = __builtin_isnan((half)(all[i] * 1.0)) + 2 * __builtin_isnormal(all[i]);
  }
  SHOW(widened);
  SHOW(narrowed);
}

static void compute(half scale) {
  half last;
#pragma mdh
  for (int i = 0; i < N * N; ++i) {
    const half a = x[i] * 12.3f16, b = y[i] / 7, table[2] = {a, scale};
    half* result = computed[i];
    result[0] = a * b - -(scale + table[i % 2]);
    result[1] = (half)(a * b) + (half)(a * scale);
    result[2] = a;
    result[2] += b * scale;
    result[3] = last = a * b > scale ? a + b : (half)fabsf(b);
    result[4] = last++;
    result[5] = larger(a / 3, b) * (2049 + i);
    mixed[i][0] = a * b;
    mixed[i][1] = 0.5f;
    mixed[i][1] += a * b;
    int count = 3001;
    count += b * b;
    mixed[i][2] = count + (int)(a * b) + !a;
  }
  SHOW(computed);
  SHOW(mixed);
  SHOW(last);
}

static void reduce(void) {
  half sum = 3, sign = -2, least = 9, peak = -9, most = NAN;
  int where = -1, lowest = -1;
  // IR-LABEL: nest "reduce_
  // IR-COUNT-6: result {{.*}}: f32 by
#pragma mdh(+ : sum; * : sign; min : least; max : peak; max : most; max : global)
  for (int i = 0; i < N * N; ++i) {
    sum += x[i] * y[i];
    sign *= x[i] < 0 ? -1 : 1;
    lowest = y[i] < least ? i : lowest;
    least = y[i] < least ? y[i] : least;
    if (x[i] * y[i] > peak) {
      peak = x[i] * y[i];
      where = i;
    }
    most = fmaxf(most, x[i]);
    global = larger(global, x[i] + y[i]);
  }
  printf("%g %g %g %g %d %g %g\n", (double)sum, (double)sign, (double)least, (double)peak, where, (double)most,
         (double)global);
  printf("%d\n", lowest);
  // IR: hom (i < 21, j < 21, reduce k < 21)
#pragma mdh
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < N; ++k)
        sums[i * N + j] += x[i * N + k] * y[k * N + j];
  SHOW(sums);
  // IR: hom (i < 21, reduce k < 21)
#pragma mdh(, + : total)
  for (int i = 0; i < N; ++i) {
    half total = 1;
    for (int k = 0; k < N; ++k)
      total += x[i * N + k];
    points[i] = (struct Point){total / 4, i};
  }
#pragma mdh(max : heaviest.weight)
  for (int i = 0; i < N; ++i)
    if (points[i].weight > heaviest.weight)
      heaviest = points[i];
  SHOW(points);
  SHOW(heaviest);
}

int main(void) {
  int numbers[2][N * N];
  fillInts(numbers[0], 2 * N * N, -3, 3);
  for (int i = 0; i < N * N; ++i) {
    x[i] = numbers[0][i];
    y[i] = numbers[1][i];
  }
  multiply(N, x, y, product);
  SHOW(product);
  convert();
  compute(0.7f16);
  reduce();
}
