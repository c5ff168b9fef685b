// Reductions along and across rows, shared by a group, a warp or nobody, in one part or in many.
#include "arena.h"

static float dot(int N, const float* x, const float* y) {
  float sum = 5;
#pragma mdh ( +:sum )
  for (int i = 0; i < N; ++i)
    sum += x[i] * y[i];
  return sum;
}

static void along_rows(int M, int K, int ld, const float* A, const float* x, float* y) {
#pragma mdh ( , +:y[i] )
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      y[i] += A[i * ld + k] * x[k];
}

static void column_peaks(int M, int N, int ld, const float* A, float* peak) {
#pragma mdh ( , max:peak[j] )
  for (int j = 0; j < N; ++j)
    for (int i = 0; i < M; ++i)
      if (A[i * ld + j] * (float)i > peak[j])
        peak[j] = A[i * ld + j] * (float)i;
}

static long weighted_total(int M, int N, const float A[M][N]) {
  long total = 0;
#pragma mdh ( +:total, +:total )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      total += (long)A[i][j] * 1000000007 * (i + 1);
  return total;
}

static void check_matrix(int M, int N, int pad) {
  const int ld = N + pad;
  const float *A = take((long)M * ld, pad), *x = take(N, 1);
  along_rows(M, N, ld, A, x, take(M, 2));
  along_rows(M, N, -ld, A + (long)(M - 1) * ld, A, take(M, 0));
  column_peaks(M, N, ld, A, take(N, 3));
  printf("total %ld\n", weighted_total(M, N, (const void*)A));
  show("matrix", M, N, pad);
}

int main(void) {
  const int lengths[] = {0, 1, 31, 33, 4099, sized(1000003, 30011)};
  for (int at = 0; at < 6; ++at) {
    const float *x = take(lengths[at], at), *y = take(lengths[at], 0);
    printf("dot %g %g\n", dot(lengths[at], x, y), dot(lengths[at] / 2, x, x + 1));
    show("dot", lengths[at], 0, 0);
  }
  check_matrix(3, sized(70001, 9001), 0);
  check_matrix(sized(5003, 301), 67, 5);
  check_matrix(sized(20011, 8209), 7, 1);
  check_matrix(64, 256, 0);
  return 0;
}
