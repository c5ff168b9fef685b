#include "kernels/kernels.h"

#include <math.h>

// Of the six loop orders, only those with j innermost vectorise with unit strides, and i must be the parallel one.
void min_plus(int M, int N, int K, const float A[restrict M][K], const float B[restrict K][N], float C[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      for (int j = 0; j < N; ++j)
        C[i][j] = fminf(C[i][j], A[i][k] + B[k][j]);
}
