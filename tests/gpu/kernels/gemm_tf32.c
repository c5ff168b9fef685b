// mdhcc: --tensor-cores --allow-tf32
void gemm_tf32(int M, int N, int K, const float A[M][K], const float B[K][N], float C[M][N]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[k][j];
}
