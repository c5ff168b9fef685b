// Tiled products: every tile size, whole and edge tiles, aligned and unaligned rows, and split reductions.
#include "arena.h"

static void product(int M, int N, int K, int pad, const float* A, const float* B, float* C) {
  const int lda = K + pad, ldb = N + pad, ldc = N + pad;
#pragma mdh ( ,, +:C[i * ldc + j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        C[i * ldc + j] += A[i * lda + k] * B[k * ldb + j];
}

static void check_product(int M, int N, int K, int pad, int offset) {
  const float* A = take((long)M * (K + pad), offset);
  const float* B = take((long)K * (N + pad), offset);
  product(M, N, K, pad, A, B, take((long)M * (N + pad), offset));
  show("product", M, N, K);
}

static void gram(int M, int K, const float A[M][K], const float B[M][K], float C[M][M]) {
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < M; ++j)
      for (int k = 0; k < K; ++k)
        C[i][j] += A[i][k] * B[j][k];
}

static void convolve(int H, int C, int K, const float in[2 * H + 1][2 * H + 1][C], const float filter[K][3][3][C],
                     float out[H][H][K]) {
#pragma mdh ( ,,, +:out[p][q][k], +:out[p][q][k], +:out[p][q][k] )
  for (int p = 0; p < H; ++p)
    for (int q = 0; q < H; ++q)
      for (int k = 0; k < K; ++k)
        for (int r = 0; r < 3; ++r)
          for (int s = 0; s < 3; ++s)
            for (int c = 0; c < C; ++c)
              out[p][q][k] += in[2 * p + r][2 * q + s][c] * filter[k][r][s][c];
}

static void check_convolution(int H, int C, int K) {
  void* in = take((2L * H + 1) * (2 * H + 1) * C, 1);
  void* filter = take(9L * K * C, 0);
  convolve(H, C, K, in, filter, (void*)take((long)H * H * K, 3));
  show("convolution", H, C, K);
}

int main(void) {
  const int large = sized(1664, 384);
  check_product(large, large, 24, 0, 0);
  check_product(large + 3, large + 29, 19, 3, 1);
  check_product(131, 77, 45, 5, 3);
  check_product(64, 64, 600, 4, 0);
  check_product(40, 90, 2100, 0, 1);
  check_product(10, 203, 131, 0, 2);
  check_product(1, 1, 1, 0, 0);
  check_product(5, 7, 0, 1, 0);

  void* both = take(67L * 35, 1);
  gram(67, 35, both, both, (void*)take(67L * 67, 0));
  show("gram", 67, 67, 35);

  check_convolution(9, 3, 37);
  check_convolution(sized(141, 33), 3, 131);
  return 0;
}
