#include "kernels.h"

void gemv(int M, int K, const float A[M][K], const float x[K], float y[M]) {
#pragma mdh ( , +:y[i] )
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      y[i] += A[i][k] * x[k];
}
