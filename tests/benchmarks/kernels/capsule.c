#include "kernels.h"

// A convolution with a stride of 2, whose elements are 4x4 matrices.
void capsule(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C][4][4],
             const float filter[K][R][S][C][4][4], float out[N][P][Q][K][4][4]) {
#pragma mdh
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < Q; ++q)
        for (int k = 0; k < K; ++k)
          for (int i = 0; i < 4; ++i)
            for (int j = 0; j < 4; ++j)
              for (int r = 0; r < R; ++r)
                for (int s = 0; s < S; ++s)
                  for (int c = 0; c < C; ++c)
                    for (int l = 0; l < 4; ++l)
                      out[n][p][q][k][i][j] += in[n][2 * p + r][2 * q + s][c][i][l] * filter[k][r][s][c][l][j];
}
