#include "kernels.h"

void transpose(int M, int N, const float A[M][N], float B[N][M]) {
#pragma mdh ( , )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      B[j][i] = A[i][j];
}
