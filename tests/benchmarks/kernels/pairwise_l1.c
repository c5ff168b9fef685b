#include "kernels.h"

#include <math.h>

void pairwise_l1(int M, int N, int K, const float X[M][K], const float Y[N][K], float D[M][N]) {
#pragma mdh ( ,, +:sum )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int k = 0; k < K; ++k)
        sum += fabsf(X[i][k] - Y[j][k]);
      D[i][j] = sum;
    }
}
