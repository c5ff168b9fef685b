#include "kernels.h"

void gemm_batched(int L, int M, int N, int K, const float A[L][M][K], const float B[L][K][N], float C[L][M][N]) {
#pragma mdh ( ,,, +:C[l][i][j] )
  for (int l = 0; l < L; ++l)
    for (int i = 0; i < M; ++i)
      for (int j = 0; j < N; ++j)
        for (int k = 0; k < K; ++k)
          C[l][i][j] += A[l][i][k] * B[l][k][j];
}
