// Complex numbers in each place that takes a type. All values are small and whole, so nothing rounds.
// RUN: KERNEL_OPT=0 sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// RUN: env MDH_DEVICE=cpu MDH_VERIFY=1 %t.mdh | diff %t.expected -
// RUN: mdhcc --emit=ir %s | FileCheck %s --check-prefix=IR
// RUN: mdhcc --emit=schedule %s | FileCheck %s --check-prefix=SCHEDULE
// RUN: mdhcc --emit=cpu %s | FileCheck %s --check-prefix=CPU
// CHECK-COUNT-7: "fallback":null
#include "Inputs/data.h"

#include <complex.h>
#include <tgmath.h>

enum { N = 19 };
static float complex x[N * N], y[N * N], product[N * N], kept[N][8];
static double complex wide[N][4], global = 3;
static int whole[N][5];
static struct Sample {
  int weight;
  float complex value;
} samples[N];

static void showAll(const char* name, int count, const float complex* data) {
  for (int i = 0; i < count; ++i)
    printf("%s[%d] %g %g\n", name, i, crealf(data[i]) + 0.0, cimagf(data[i]) + 0.0);
}

static double complex horner(double complex z, int degree) {
  double complex value = {1, -1};
  for (int k = 0; k < degree; ++k)
    value = value * z + k;
  return value;
}

static float complex plus(float complex a, float complex b) { return a + b; }

// IR-LABEL: nest "multiply_
// IR:       hom (i < {{.*}}, j < {{.*}}, reduce k < {{.*}})
// IR-NOT:   hom (
// IR-COUNT-2: result {{.*}}: f32 by + into C[
// SCHEDULE: packed
static void multiply(int n, float complex alpha, const float complex* A, const float complex* B, float complex* C) {
#pragma mdh(, , + : C[i * n + j])
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        C[i * n + j] += alpha * A[i * n + k] * conjf(B[k * n + j]);
}

// Both parts are read before either is written, as whole vectors.
// CPU: floatv in_run = mdh_load(floatv, in[
static void rotate(int n, const float complex* in, float complex* out) {
#pragma mdh
  for (int i = 0; i < n; ++i)
    out[i] = __builtin_complex(-cimagf(in[i]), crealf(in[i]));
}

int main(void) {
  int numbers[4 * N * N];
  fillInts(numbers, 4 * N * N, -3, 3);
  for (int i = 0; i < N * N; ++i) {
    x[i] = numbers[4 * i] + numbers[4 * i + 1] * I;
    y[i] = numbers[4 * i + 2] + numbers[4 * i + 3] * I;
  }
  multiply(N, 2 - I, x, y, product);
  rotate(N * N, product, product);
  showAll("product", N * N, product);

  float complex last;
#pragma mdh
  for (int i = 0; i < N; ++i) {
    float complex z = x[i], pair[2] = {y[i]};
    const float complex divisor = y[i] ? y[i] : 1 + 1i;
    kept[i][0] = z * divisor / divisor;
    kept[i][1] = z++;
    kept[i][2] = ~--z;
    kept[i][2] -= 2 * z + (3 - z) / 2 + 4 / (1 + I);
    z *= z;
    z -= 1.0;
    __imag__ z += __real__ pair[i % 2];
    kept[i][3] = last = -z;
    kept[i][4] = conj(z) + fabs(3 + 4 * I) * creal(z) + __imag__(z * I) + __imag__ 1.0f;
    samples[i] = (struct Sample){i, plus(z, pair[0])};
    __real__ samples[i].value = samples[i].weight;
    kept[i][5] = samples[i].value;
    wide[i][0] = horner(x[i], i % 4);
    wide[i][1] = wide[i][0] * 0x1p1000 / (0x1p1000 + 0x1p1000 * I);
    wide[i][2] = wide[i][0] * 0x1p-1070 / (0x1p-1070 * I);
    kept[i][6] = wide[i][1];
    kept[i][7] = wide[i][2];
    whole[i][0] = (x[i] == y[i]) + 2 * (x[i] != 1) + 4 * !x[i] + 8 * (x[i] && y[i]) + 16 * (_Bool)y[i];
    whole[i][1] = x[i];
    whole[i][1] *= y[i];
  }
  showAll("kept", N * 8, kept[0]);
  showAll("last", 1, &last);
  SHOW(whole);

  float complex dot = I, reals = 1;
  double complex total = 2;
#pragma mdh(+ : dot; + : total; + : global; + : reals)
  for (int i = 0; i < N * N; ++i) {
    dot = plus(dot, x[i] * y[i]);
    total = x[i] + total - y[i];
    if (cimagf(x[i]) > 0)
      global -= x[i];
    reals += 1.0;
  }
  showAll("sums", 4, (float complex[]){dot, total, global, reals});

  // IR-LABEL: nest "rows"
  // IR: hom (i < 19, reduce k < 19)
#pragma mdh name(rows)
  for (int i = 0; i < N; ++i) {
    double complex sum = 0;
    for (int k = 0; k < N; ++k)
      sum += x[i * N + k] * y[k];
    samples[i].value = sum * I;
  }
#pragma mdh
  for (int i = 0; i < N; ++i)
    for (int k = 0; k < N; ++k) {
      product[k] += samples[i].value;
      y[i] += crealf(x[i * N + k]);
    }
  showAll("columns", N, product);
  showAll("reals", N, y);

  // The largest modulus, and the number that has it.
  float peak = -1;
#pragma mdh(max : peak)
  for (int i = 0; i < N * N; ++i) {
    const float power = crealf(x[i] * conjf(x[i]));
    if (power > peak) {
      peak = power;
      last = x[i];
    }
  }
  showAll("peak", 1, &last);
}
