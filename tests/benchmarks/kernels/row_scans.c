#include "kernels.h"

void row_scans(int M, int N, const float A[M][N], float B[M][N]) {
#pragma mdh ( , scan(+):sum )
  for (int i = 0; i < M; ++i) {
    float sum = 0;
    for (int j = 0; j < N; ++j) {
      sum += A[i][j];
      B[i][j] = sum;
    }
  }
}
