#include "kernels.h"

void convolution_bias_relu(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const float in[N][H][W][C],
                           const float filter[K][R][S][C], const float bias[K], float out[N][P][Q][K]) {
  REGION {
#pragma mdh ( ,,,, +:sum, +:sum, +:sum )
    for (int n = 0; n < N; ++n)
      for (int p = 0; p < P; ++p)
        for (int q = 0; q < Q; ++q)
          for (int k = 0; k < K; ++k) {
            float sum = 0;
            for (int r = 0; r < R; ++r)
              for (int s = 0; s < S; ++s)
                for (int c = 0; c < C; ++c)
                  sum += in[n][p + r][q + s][c] * filter[k][r][s][c];
            out[n][p][q][k] = sum;
          }

#pragma mdh ( ,,, )
    for (int n = 0; n < N; ++n)
      for (int p = 0; p < P; ++p)
        for (int q = 0; q < Q; ++q)
          for (int k = 0; k < K; ++k)
            out[n][p][q][k] += bias[k];

#pragma mdh ( ,,, )
    for (int n = 0; n < N; ++n)
      for (int p = 0; p < P; ++p)
        for (int q = 0; q < Q; ++q)
          for (int k = 0; k < K; ++k)
            out[n][p][q][k] = out[n][p][q][k] > 0 ? out[n][p][q][k] : 0;
  }
}
