// mdhcc: --tensor-cores
// cuBLASLt and cuDNN get outputs of halves where they fuse or convolve, so those loops store halves too.
void gemm_half(int M, int N, int K, const _Float16 A[M][K], const _Float16 B[K][N], float C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += (float)A[i][k] * (float)B[k][j];
}

void gemm_half_bias_relu(int M, int N, int K, const _Float16 A[M][K], const _Float16 B[K][N], const _Float16 bias[N],
                         _Float16 C[M][N]) {
#pragma mdh ( ,, +:sum )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int k = 0; k < K; ++k)
        sum += (float)A[i][k] * (float)B[k][j];
      const float biased = sum + (float)bias[j];
      C[i][j] = (_Float16)(biased > 0 ? biased : 0);
    }
}

void gemm_int8_nt(int M, int N, int K, const signed char A[M][K], const signed char B[N][K], int C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[j][k];
}

void gemm_double(int M, int N, int K, const double A[M][K], const double B[K][N], double C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[k][j];
}

void convolve_half(int N, int H, int C, int K, int R, int P, const _Float16 in[N][H][H][C],
                   const _Float16 filter[K][R][R][C], _Float16 out[N][P][P][K]) {
#pragma mdh ( ,,,, +:sum, +:sum, +:sum )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < P; ++p)
      for (int q = 0; q < P; ++q)
        for (int k = 0; k < K; ++k) {
          float sum = 0;
          for (int r = 0; r < R; ++r)
            for (int s = 0; s < R; ++s)
              for (int c = 0; c < C; ++c)
                sum += (float)in[n][p + r][q + s][c] * (float)filter[k][r][s][c];
          out[n][p][q][k] = (_Float16)sum;
        }
}
