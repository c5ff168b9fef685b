// NHWC convolutions without padding: N images of H x H x C, and K filters of R x R.
void convolve(int N, int H, int C, int K, int R, int P, const float in[N][H][H][C], const float filter[K][R][R][C],
              float out[N][P][P][K]) {
#pragma mdh ( ,,,, +:out[n][p][q][k], +:out[n][p][q][k], +:out[n][p][q][k] )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < P; ++q)
        for (int k = 0; k < K; ++k)
          for (int r = 0; r < R; ++r)
            for (int s = 0; s < R; ++s)
              for (int c = 0; c < C; ++c)
                out[n][p][q][k] += in[n][p + r][q + s][c] * filter[k][r][s][c];
}

void convolve_stride_2(int N, int H, int C, int K, int R, int P, const float in[N][H][H][C],
                       const float filter[K][R][R][C], float out[N][P][P][K]) {
#pragma mdh ( ,,,, +:out[n][p][q][k], +:out[n][p][q][k], +:out[n][p][q][k] )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < P; ++q)
        for (int k = 0; k < K; ++k)
          for (int r = 0; r < R; ++r)
            for (int s = 0; s < R; ++s)
              for (int c = 0; c < C; ++c)
                out[n][p][q][k] += in[n][2 * p + r][2 * q + s][c] * filter[k][r][s][c];
}

void convolve_depthwise(int N, int H, int C, int R, int P, const float in[N][H][H][C], const float filter[C][R][R],
                        float out[N][P][P][C]) {
#pragma mdh ( ,,,, +:out[n][p][q][c], +:out[n][p][q][c] )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < P; ++q)
        for (int c = 0; c < C; ++c)
          for (int r = 0; r < R; ++r)
            for (int s = 0; s < R; ++s)
              out[n][p][q][c] += in[n][p + r][q + s][c] * filter[c][r][s];
}
