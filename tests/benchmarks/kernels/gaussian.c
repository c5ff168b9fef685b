#include "kernels.h"

void gaussian(int M, int N, const float in[M + 4][N + 4], float out[M][N]) {
#pragma mdh ( ,, +:sum, +:sum )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int r = 0; r < 5; ++r)
        for (int s = 0; s < 5; ++s)
          sum += bell[r][s] * in[i + r][j + s];
      out[i][j] = sum / 273;
    }
}
