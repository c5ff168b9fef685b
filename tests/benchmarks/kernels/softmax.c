#include "kernels.h"

#include <float.h>
#include <math.h>

void softmax(int M, int N, const float A[M][N], float B[M][N]) {
#pragma mdh
  for (int i = 0; i < M; ++i) {
    float peak = -FLT_MAX, sum = 0;
    for (int j = 0; j < N; ++j)
      peak = fmaxf(peak, A[i][j]);
    for (int j = 0; j < N; ++j) {
      B[i][j] = expf(A[i][j] - peak);
      sum += B[i][j];
    }
    for (int j = 0; j < N; ++j)
      B[i][j] /= sum;
  }
}
