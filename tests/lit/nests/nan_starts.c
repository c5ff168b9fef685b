// `fmin` replaces a NaN start value by any term that is a number, an infinity too.
// RUN: sh %S/Inputs/compare.sh %s %t | FileCheck %s --implicit-check-not='"fallback":"'
// CHECK-COUNT-9: "fallback":null
#include "Inputs/data.h"

#include <math.h>

enum { N = 40 };
static float A[N][N], B[N][N], C[N][N], peaks[N];

static void extremes(float term) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      A[i][j] = i % 3 && j == i ? term : NAN, B[i][j] = j, C[i][j] = j % 2 ? NAN : 7;
  float least = NAN;
#pragma mdh
  for (int i = 0; i < N; ++i)
    least = fminf(least, A[4][i]);
#pragma mdh
  for (int i = 0; i < N; ++i) {
    float peak = C[i][i];
    for (int j = 0; j < N; ++j)
      peak = fmaxf(peak, -A[i][j]);
    peaks[i] = peak;
  }
#pragma mdh
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < N; ++k)
        C[i][j] = fminf(C[i][j], A[i][k] + B[k][j]);
  printf("%g\n", fabsf(least));
  for (int i = 0; i < N; ++i)
    printf("%g %g %g\n", fabsf(peaks[i]), fabsf(C[i][1]), fabsf(C[i][2]));
}

int main(void) { extremes(INFINITY), extremes(NAN), extremes(3); }
