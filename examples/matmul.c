// A matrix product, once as a plain loop and once with a directive.
//
//   mdhcc -O2 matmul.c -o matmul -lm && ./matmul
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void plainLoop(int n, const float A[n][n], const float B[n][n], float C[n][n]) {
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        C[i][j] += A[i][k] * B[k][j];
}

static void withDirective(int n, const float A[n][n], const float B[n][n], float C[n][n]) {
  // One slot for each loop: i and j write different elements, and k adds up into C[i][j].
#pragma mdh ( ,, +:C[i][j] )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        C[i][j] += A[i][k] * B[k][j];
}

enum { N = 1000 };
static float A[N][N], B[N][N], expected[N][N], actual[N][N];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// The seconds of the fastest of several calls. Leaves the product in C.
static double bestTime(int calls, void product(int n, const float[n][n], const float[n][n], float[n][n]),
                       float C[N][N]) {
  double best = INFINITY;
  for (int call = 0; call < calls; ++call) {
    memset(C, 0, sizeof(float[N][N]));
    double start = now();
    product(N, A, B, C);
    best = fmin(best, now() - start);
  }
  return best;
}

int main(void) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) {
      A[i][j] = (float)drand48();
      B[i][j] = (float)drand48();
    }
  double plain = bestTime(2, plainLoop, expected);
  double fast = bestTime(10, withDirective, actual);

  // The directive may reorder each sum, which changes its last bits.
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j)
      if (!(fabsf(actual[i][j] - expected[i][j]) <= 1e-5F * expected[i][j])) {
        fprintf(stderr, "C[%d][%d] is %g, but the plain loop gives %g\n", i, j, actual[i][j], expected[i][j]);
        return 1;
      }

  double gigaflops = 2e-9 * N * N * N;
  printf("Product of two %d x %d matrices; the results agree.\n", N, N);
  printf("  plain loop   %8.1f ms %7.1f GFLOP/s\n", 1e3 * plain, gigaflops / plain);
  printf("  #pragma mdh  %8.1f ms %7.1f GFLOP/s  (%.1f times as fast)\n", 1e3 * fast, gigaflops / fast, plain / fast);
  return 0;
}
