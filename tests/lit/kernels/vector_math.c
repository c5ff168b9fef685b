// Kernels with lanes compute <math.h> on whole vectors, and a point gets the same bits wherever it falls.
// RUN: mdhcc -O2 %s -o %t -lm
// RUN: env MDH_DEVICE=cpu MDH_VERIFY=1 %t
// RUN: env MDH_DEVICE=cpu MDH_VERIFY=1 MDH_ISA=baseline %t
// RUN: env MDH_DEVICE=opencl MDH_VERIFY=1 %t

// A file carries only the families that it calls. Kernels for a GPU keep its own functions.
// RUN: mdhcc --emit=opencl %s | FileCheck %s --implicit-check-not='mdh_double_erf('
// CHECK-DAG: mdh_scalar_math(float, exp)(
// CHECK-DAG: mdh_float_erf(
// CHECK-DAG: mdh_math1(floatv, float, erf,
// CHECK-DAG: mdh_small_power(floatv,
// CHECK-DAG: mdh_math1(doublev, double, log,
// CHECK: {{[ (]}}erf(
// RUN: mdhcc --emit=cuda %s | not grep -i mdh_math
// RUN: mdhcc --emit=cpu %S/same_bits.c | not grep -i mdh_math
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 1000, FEW = 150, PERIOD = 13 };
static float x[SIZE], single[SIZE];
static double twice[SIZE];

static int fail(const char *why) {
  puts(why);
  return 1;
}

// One operand varies along the lanes and one does not. Each number must still equal itself.
static int findsEachOnce(void) {
  static int equal[FEW];
  for (int i = 0; i < FEW; ++i)
    x[i] = 1 + i * 0.01f;
  #pragma mdh ( , +:equal[i] )
  for (int i = 0; i < FEW; ++i)
    for (int j = 0; j < FEW; ++j)
      equal[i] += (expf(x[i]) == expf(x[j])) & (powf(x[i], 3) == powf(x[j], 3)) & (pow(x[i], 1.7) == pow(x[j], 1.7));
  for (int i = 0; i < FEW; ++i)
    if (equal[i] != 1)
      return 0;
  return 1;
}

int main(void) {
  if (!findsEachOnce())
    return fail("a function has two values for one operand");
  const float values[PERIOD] = {0.3f, -1.7f, 1e30f, 2.5f, -100, 1e-40f, NAN, 0, 7, -INFINITY, 88.5f, -0.0f, 3e5f};
  for (int i = 0; i < SIZE; ++i)
    x[i] = values[i % PERIOD];
  for (int n = SIZE - 3; n <= SIZE; ++n) {
    #pragma mdh
    for (int i = 0; i < n; ++i) {
      single[i] = erff(x[i]) + fminf(expf(x[i]), 9) * sinf(x[i]) + tanhf(powf(x[i], 3)) + powf(fabsf(x[i]), 0.01f);
      twice[i] = log(sqrt(floor(x[i]) + 200)) + cos(x[i]);
    }
    for (int i = PERIOD; i < n; ++i)
      if ((!isnan(single[i]) && memcmp(&single[i], &single[i - PERIOD], sizeof *single) != 0) ||
          (!isnan(twice[i]) && memcmp(&twice[i], &twice[i - PERIOD], sizeof *twice) != 0))
        return fail("a point differs from an earlier one with the same operand");
  }
  return 0;
}
