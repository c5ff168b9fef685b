#include "kernels.h"

void gemm_f64(int M, int N, int K, const double A[M][K], const double B[K][N], double C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[k][j];
}
