#include "kernels.h"

void gemm_gelu(int M, int N, int K, const float A[M][K], const float B[K][N], const float bias[N], float C[M][N]) {
#pragma mdh ( ,, +:sum )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int k = 0; k < K; ++k)
        sum += A[i][k] * B[k][j];
      C[i][j] = gelu(sum + bias[j]);
    }
}
