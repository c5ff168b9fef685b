// __bf16: every conversion, Clang's excess precision, and targets, on each back end.
// The plain program rounds with compiler-rt, and ours with the runtime's functions.
// RUN: clang -w --rtlib=compiler-rt %s -o %t.plain -lm && %t.plain > %t.expected
// RUN: mdhcc -w --kernel-opt=0 %s -o %t && rm -f %t.trace
// RUN: env MDH_DEVICE=seq %t | diff %t.expected -
// RUN: env MDH_DEVICE=cpu MDH_TRACE=%t.trace %t | diff %t.expected -
// RUN: env MDH_DEVICE=cpu MDH_ISA=baseline MDH_VERIFY=1 %t | diff %t.expected -
// RUN: env MDH_DEVICE=opencl MDH_TRACE=%t.trace %t | diff %t.expected -
// RUN: env MDH_DEVICE=cuda MDH_TRACE=%t.trace mdh-cuda-emulator %t | diff %t.expected -
// RUN: FileCheck %s --implicit-check-not='"fallback":"' < %t.trace
// RUN: mdhcc --emit=cpu %s -o %t.c && FileCheck %s --check-prefix=CPU < %t.c
// RUN: gcc -fsyntax-only -Werror -Wno-psabi %t.c
// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=IR
// CHECK-COUNT-15: "fallback":null
#include "Inputs/data.h"

#include <math.h>
#include <string.h>

typedef __bf16 bfloat;
// Each sign and exponent, with the two lowest and the two highest fractions.
enum { ALL = 1 << 11, N = 21 };
static bfloat all[ALL], narrowed[8][ALL], x[N * N], y[N * N], computed[N * N][5], running[N];
static float widened[ALL], mixed[N * N][2], product[N * N];
static double ties[ALL];
static struct {
  _Float16 half;
  bfloat bfloat;
} pairs[N * N];

// IR: bfloat.value(A[{{.*}}]) * bfloat.value(B[{{.*}}])
// CPU-LABEL: variant "cpu_packed"
// CPU: B_copied = mdh_bfloat_value_lanes(
static void multiply(int n, const bfloat* A, const bfloat* B, float* C) {
#pragma mdh(, , + : C[i * n + j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        C[i * n + j] += (float)A[i * n + k] * (float)B[k * n + j];
}

static void convert(void) {
  static float nans[ALL];
  for (unsigned i = 0; i < ALL; ++i) {
    const unsigned short bits = i / 4 << 7 | i % 2 | (i & 2 ? 126 : 0);
    float tie;
    memcpy(&all[i], &bits, sizeof bits);
    memcpy(&tie, &(unsigned){(unsigned)bits << 16 | 0x8000}, sizeof tie);
    ties[i] = isnan(tie) ? copysign(1e300, tie) : tie;
    memcpy(&nans[i], &(unsigned){i % 2 ? 0x7f800000 + i : -1 - i}, sizeof(float));
  }
#pragma mdh
  for (int i = 0; i < ALL; ++i) {
    widened[i] = isnan((float)all[i]) ? -1 : all[i];
    // Halfway to the next one, and just beside that, where a float would round a double the wrong way.
    narrowed[0][i] = (float)ties[i];
    narrowed[1][i] = ties[i];
    narrowed[2][i] = ties[i] * (1 + 0x1p-40);
    narrowed[3][i] = ties[i] * (1 - 0x1p-40);
    narrowed[4][i] = ties[i] * 0x1.01p-9;
    // Clang converts an integer by way of a float, unless it is a constant.
    narrowed[5][i] = ((i - 1000L) << i % 40) + 1;
    narrowed[6][i] = i % 2 ? (bfloat)0x1010001 : (bfloat)(((unsigned long)i << 53) + 1);
    narrowed[7][i] = __builtin_isnan((bfloat)nans[i]) + 2 * __builtin_isnan((bfloat)(all[i] * 3.0)) +
                     4 * __builtin_isnormal(all[i]);
  }
  SHOW(widened);
  SHOW(narrowed);
}

static void compute(bfloat scale) {
  bfloat last;
#pragma mdh
  for (int i = 0; i < N * N; ++i) {
    const bfloat a = x[i] * (bfloat)12.3f, b = y[i] / 7;
    computed[i][0] = a * b - -(scale + a);
    computed[i][1] = (bfloat)(a * b) + (bfloat)(a * scale);
    computed[i][2] = a;
    computed[i][2] += b * scale;
    computed[i][3] = last = a * b > scale ? a + b : (bfloat)fabsf(b);
    computed[i][4] = last++ * (257 + i);
    mixed[i][0] = a * b;
    mixed[i][1] = 0.5f;
    mixed[i][1] += a * b;
    pairs[i].half = (float)b / 3;
    pairs[i].bfloat = (float)pairs[i].half;
  }
  SHOW(computed);
  SHOW(mixed);
  SHOW(pairs);
  SHOW(last);
}

static void reduce(void) {
  // As a _Float16, these would overflow.
  bfloat sum = 0x1p40f, sign = -0x1p40f, peak = -9;
  int where = -1;
  // IR-LABEL: nest "reduce_
  // IR-COUNT-3: result {{.*}}: f32 by
#pragma mdh(+ : sum; * : sign; max : peak)
  for (int i = 0; i < N * N; ++i) {
    sum += x[i] * y[i] * (bfloat)0x1p40f;
    sign *= x[i] < 0 ? -1 : 1;
    if (x[i] * y[i] > peak) {
      peak = x[i] * y[i];
      where = i;
    }
  }
  printf("%g %g %g %d\n", (double)sum, (double)sign, (double)peak, where);
  sum = 1;
#pragma mdh(scan(+) : sum)
  for (int i = 0; i < N; ++i) {
    sum += x[i];
    running[i] = sum;
  }
  SHOW(running);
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
  compute(0.7f);
  reduce();
}
