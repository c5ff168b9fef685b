#include "kernels.h"

void depthwise(int N, int H, int W, int C, int R, int S, int P, int Q, const float in[N][H][W][C],
               const float filter[C][R][S], float out[N][P][Q][C]) {
#pragma mdh ( ,,,, +:out[n][p][q][c], +:out[n][p][q][c] )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < Q; ++q)
        for (int c = 0; c < C; ++c)
          for (int r = 0; r < R; ++r)
            for (int s = 0; s < S; ++s)
              out[n][p][q][c] += in[n][p + r][q + s][c] * filter[c][r][s];
}
