#include "kernels.h"

void convolution(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                 const float filter[K][R][S][C], float out[N][P][Q][K]) {
#pragma mdh ( ,,,, +:out[n][p][q][k], +:out[n][p][q][k], +:out[n][p][q][k] )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < Q; ++q)
        for (int k = 0; k < K; ++k)
          for (int r = 0; r < R; ++r)
            for (int s = 0; s < S; ++s)
              for (int c = 0; c < C; ++c)
                out[n][p][q][k] += in[n][p + r][q + s][c] * filter[k][r][s][c];
}
