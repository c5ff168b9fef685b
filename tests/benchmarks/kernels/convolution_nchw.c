#include "kernels.h"

void convolution_nchw(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][C][H][W],
                      const float filter[K][C][R][S], float out[N][K][P][Q]) {
#pragma mdh ( ,,,, +:out[n][k][p][q], +:out[n][k][p][q], +:out[n][k][p][q] )
  for (int n = 0; n < N; ++n)
    for (int k = 0; k < K; ++k)
      for (int p = 0; p < P; ++p)
        for (int q = 0; q < Q; ++q)
          for (int c = 0; c < C; ++c)
            for (int r = 0; r < R; ++r)
              for (int s = 0; s < S; ++s)
                out[n][k][p][q] += in[n][c][p + r][q + s] * filter[k][c][r][s];
}
