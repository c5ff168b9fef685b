#include "kernels.h"

void gemm_int8(int M, int N, int K, const signed char A[M][K], const signed char B[K][N], int C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[k][j];
}
