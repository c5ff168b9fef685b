void jacobi_7_point(int N, const float in[N + 2][N + 2][N + 2], float out[N][N][N]) {
#pragma mdh ( ,, )
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < N; ++k)
        out[i][j][k] = 0.25F * in[i + 1][j + 1][k + 1] +
                       0.125F * (in[i][j + 1][k + 1] + in[i + 2][j + 1][k + 1] + in[i + 1][j][k + 1] +
                                 in[i + 1][j + 2][k + 1] + in[i + 1][j + 1][k] + in[i + 1][j + 1][k + 2]);
}
