// Maps, stencils and transpositions: in place, between slices of one array, and with gaps that must stay as they are.
#include "arena.h"

static void blend(int N, const float* x, const float* y, float* out) {
#pragma mdh
  for (int i = 0; i < N; ++i)
    out[i] = 2 * x[i] + y[i];
}

static void smooth(int M, int N, int ld, const float* in, float* out) {
#pragma mdh ( , )
  for (int i = 1; i < M - 1; ++i)
    for (int j = 1; j < N - 1; ++j)
      out[i * ld + j] = in[(i - 1) * ld + j] + in[(i + 1) * ld + j] - in[i * ld + j - 1] * in[i * ld + j + 1];
}

static void turn(int M, int N, int ld, const float A[M][N], float* out) {
#pragma mdh ( , )
  for (int j = 0; j < N; ++j)
    for (int i = 0; i < M; ++i)
      out[j * ld + i] = A[i][j];
}

static void thin_out(int N, const float* x, float* out) {
#pragma mdh
  for (int i = 0; i < N; ++i)
    if (x[i] > 0)
      out[3 * i] = (float)(x[i] / 3.0);
}

static void check_vectors(int N) {
  float *x = take(2L * N, 1), *y = take(N, 0);
  blend(N, x, y, take(N, 3));
  blend(N, x, y, y);
  blend(N, x, x + N / 2, y);
  blend(N, x, y, x + N);
  thin_out(N, x, take(3L * N, 2));
  show("vectors", N, 0, 0);
}

static void check_matrices(int M, int N, int pad) {
  const float* A = take((long)M * (N + pad), pad);
  smooth(M, N, N + pad, A, take((long)M * (N + pad), 1));
  turn(M, N, M + pad, (const void*)A, take((long)N * (M + pad), 0));
  show("matrices", M, N, pad);
}

int main(void) {
  check_vectors(1);
  check_vectors(77);
  check_vectors(sized(1000003, 5003));
  check_matrices(64, 128, 0);
  check_matrices(sized(1031, 45), sized(777, 131), 3);
  check_matrices(301, 5, 2);
  check_matrices(2, 2, 0);
  return 0;
}
