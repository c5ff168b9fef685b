#include "kernels.h"

void gemm_nt(int M, int N, int K, const float A[M][K], const float B[N][K], float C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[j][k];
}
