#include "kernels.h"

void gemv_t(int M, int K, const float A[K][M], const float x[K], float y[M]) {
#pragma mdh ( , +:y[i] )
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      y[i] += A[k][i] * x[k];
}
