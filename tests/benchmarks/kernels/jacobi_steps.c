#include "kernels.h"

void jacobi_steps(int M, int N, int T, float now[M][N], float next[M][N]) {
  REGION
  for (int t = 0; t < T; ++t) {
#pragma mdh ( , )
    for (int i = 1; i < M - 1; ++i)
      for (int j = 1; j < N - 1; ++j)
        next[i][j] = 0.2F * (now[i][j] + now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]);
    float(*old)[N] = now;
    now = next;
    next = old;
  }
}
