#include "kernels.h"

void jacobi(int L, int M, int N, const float in[L][M][N], float out[L][M][N]) {
#pragma mdh ( ,, )
  for (int i = 1; i < L - 1; ++i)
    for (int j = 1; j < M - 1; ++j)
      for (int k = 1; k < N - 1; ++k)
        out[i][j][k] = 0.4F * in[i][j][k] + 0.1F * (in[i - 1][j][k] + in[i + 1][j][k] + in[i][j - 1][k] +
                                                    in[i][j + 1][k] + in[i][j][k - 1] + in[i][j][k + 1]);
}
