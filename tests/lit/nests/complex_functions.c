// <complex.h> against the C library in long double: on the branch cuts, near the poles and at the ends of the range.
// DEFINE: %{run} = env MDH_DEVICE=cpu MDH_VERIFY=1 MDH_TRACE=/dev/stdout
// RUN: mdhcc --kernel-opt=0 -DREAL=float -DLARGEST=3e38f -DLEAST=1e-44f -DLIMIT=89 %s -o %t.float -lm
// RUN: %{run} %t.float | FileCheck %s
// RUN: mdhcc --kernel-opt=0 -DREAL=double -DLARGEST=1.7e308 -DLEAST=1e-322 -DLIMIT=710 %s -o %t.double -lm
// RUN: %{run} %t.double | FileCheck %s
// CHECK: "fallback":null
// CHECK-NEXT: 0 wrong
#include <stdio.h>
#include <tgmath.h>

// clang-format off
#define EACH(F) F(exp) F(log) F(sqrt) F(sin) F(cos) F(tan) F(sinh) F(cosh) F(tanh) F(asin) F(acos) F(atan) F(asinh) \
                F(acosh) F(atanh) F(cproj) F(fabs) F(carg) F(INVERSE) F(POWER)
// clang-format on
#define INVERSE(z) ((3 - I) / (z))
#define POWER(z) (fabs(z) > 0.1 && fabs(z) < 3 ? pow(z, (__typeof__(z))(0.5 - I)) : 0)
#define NAME(f) #f,
#define APPLY(f) *result++ = f(z);

static const char* const names[] = {EACH(NAME)};
static const REAL sizes[] = {0, LEAST, 1e-25, 1e-4, 0.3, 0.6, 0.8, 0.9999, 1, 1.0001, 1.57, 2, 19, 45, LIMIT, 1e12, LARGEST};
enum { FUNCTIONS = sizeof names / sizeof *names, SIDE = 2 * sizeof sizes / sizeof *sizes, N = SIDE * SIDE };
static REAL complex points[N], results[N][FUNCTIONS];

static int isClose(REAL got, long double exact, long double modulus) {
  const REAL tolerance = sizeof(REAL) == 4 ? 2e-6 : 4e-15;
  return got == (REAL)exact || fabs(got - exact) <= tolerance * modulus + LEAST;
}

int main(void) {
  for (int i = 0; i < N; ++i) {
    __real__ points[i] = sizes[i / SIDE / 2] * (i / SIDE % 2 ? -1 : 1);
    __imag__ points[i] = sizes[i % SIDE / 2] * (i % 2 ? -1 : 1);
  }
#pragma mdh
  for (int i = 0; i < N; ++i) {
    const REAL complex z = points[i];
    REAL complex* result = results[i];
    EACH(APPLY)
  }
  int wrong = 0;
  for (int i = 0; i < N; ++i) {
    const long double complex z = points[i];
    long double complex exact[FUNCTIONS], *result = exact;
    EACH(APPLY)
    for (int f = 0; f < FUNCTIONS; ++f) {
      const REAL complex got = results[i][f];
      const long double modulus = fmin(fabs(exact[f]), (long double)LARGEST);
      if (isClose(creal(got), creal(exact[f]), modulus) && isClose(cimag(got), cimag(exact[f]), modulus))
        continue;
      printf("%s(%Lg, %Lg) is (%.9g, %.9g), not (%.9Lg, %.9Lg)\n", names[f], creal(z), cimag(z), creal(got), cimag(got),
             creal(exact[f]), cimag(exact[f]));
      ++wrong;
    }
  }
  printf("%d wrong\n", wrong);
}
