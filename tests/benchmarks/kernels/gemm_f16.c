#include "kernels.h"

void gemm_f16(int M, int N, int K, const _Float16 A[M][K], const _Float16 B[K][N], float C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += (float)A[i][k] * (float)B[k][j];
}
