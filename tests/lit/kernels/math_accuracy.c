// Every vector function keeps its bound, with each compiler, with and without FMA, and at several widths.
// REQUIRES: x86_64
// RUN: mdhcc --emit=cpu %s -o %t.c
// DEFINE: %{build} = -std=gnu11 -fwrapv -fno-strict-aliasing -fno-math-errno -ffp-contract=fast -Wno-psabi -Wall \
// DEFINE:   -Wextra -Werror -DKERNELS='"%t.c"' %S/../../math/sweep.c -o %t -lm
// DEFINE: %{avx2} = -DMDH_VECTOR_BYTES=32 -mavx2 -mfma
// DEFINE: %{avx512} = -DMDH_VECTOR_BYTES=64 -mfma -mavx512f -mavx512vl -mavx512bw -mavx512dq
// RUN: clang %{build} -O2 -DLANES=2 %{avx2} && %t
// RUN: clang %{build} -O2 -DLANES=16 %{avx512} && %t
// RUN: gcc %{build} -O0 -DLANES=8 %{avx2} && %t
// RUN: gcc %{build} -O0 -DLANES=8 %{avx512} && %t
// Without FMA, and as on other processors.
// RUN: gcc %{build} -O0 -DLANES=4 -DMDH_VECTOR_BYTES=16 -U__SSE2__ && %t
#include <math.h>

void oneOfEachFamily(int n, float *x, double *y) {
  #pragma mdh
  for (int i = 0; i < n; ++i) {
    x[i] = sinf(erff(powf(x[i], x[i])));
    y[i] = sin(erf(pow(y[i], y[i])));
  }
}
