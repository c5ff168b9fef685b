#include "kernels.h"

void gemm_tn(int M, int N, int K, const float A[K][M], const float B[K][N], float C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[k][i] * B[k][j];
}
