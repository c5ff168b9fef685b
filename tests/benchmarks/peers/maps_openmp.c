// Stencils and maps. With -ffast-math, gcc takes erff, expf and logf from libmvec.
#include "peers/openmp.h"

#include <float.h>
#include <math.h>

static inline int least(int a, int b) { return a < b ? a : b; }

static inline void jacobiRow(int M, int N, const float in[restrict][M][N], float out[restrict][M][N], int i, int j) {
#pragma omp simd
  for (int k = 1; k < N - 1; ++k)
    out[i][j][k] = 0.4F * in[i][j][k] + 0.1F * (in[i - 1][j][k] + in[i + 1][j][k] + in[i][j - 1][k] + in[i][j + 1][k] +
                                                in[i][j][k - 1] + in[i][j][k + 1]);
}

void jacobiParallel(int L, int M, int N, const float in[L][M][N], float out[L][M][N]) {
#pragma omp parallel for
  for (int i = 1; i < L - 1; ++i)
    for (int j = 1; j < M - 1; ++j)
      jacobiRow(M, N, in, out, i, j);
}

// Three planes of a tile stay in the second-level cache.
void jacobiTiled(int L, int M, int N, const float in[L][M][N], float out[L][M][N]) {
  enum { TILE = 32 };
#pragma omp parallel for
  for (int tile = 1; tile < M - 1; tile += TILE)
    for (int i = 1; i < L - 1; ++i)
      for (int j = tile; j < least(tile + TILE, M - 1); ++j)
        jacobiRow(M, N, in, out, i, j);
}

void gaussianParallelSimd(int M, int N, const float in[restrict M + 4][N + 4], float out[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i)
#pragma omp simd
    for (int j = 0; j < N; ++j) {
      float sum = 0;
#pragma GCC unroll 5
      for (int r = 0; r < 5; ++r)
#pragma GCC unroll 5
        for (int s = 0; s < 5; ++s)
          sum += bell[r][s] * in[i + r][j + s];
      out[i][j] = sum / 273;
    }
}

void transposeParallel(int M, int N, const float A[restrict M][N], float B[restrict N][M]) {
#pragma omp parallel for
  for (int j = 0; j < N; ++j)
    for (int i = 0; i < M; ++i)
      B[j][i] = A[i][j];
}

void transposeTiled(int M, int N, const float A[restrict M][N], float B[restrict N][M]) {
  enum { TILE = 32 };
#pragma omp parallel for
  for (int columns = 0; columns < N; columns += TILE)
    for (int rows = 0; rows < M; rows += TILE)
      for (int j = columns; j < least(columns + TILE, N); ++j)
        for (int i = rows; i < least(rows + TILE, M); ++i)
          B[j][i] = A[i][j];
}

void softmaxParallelSimd(int M, int N, const float A[restrict M][N], float B[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i) {
    float peak = -FLT_MAX, sum = 0;
#pragma omp simd reduction(max : peak)
    for (int j = 0; j < N; ++j)
      peak = fmaxf(peak, A[i][j]);
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < N; ++j) {
      B[i][j] = expf(A[i][j] - peak);
      sum += B[i][j];
    }
#pragma omp simd
    for (int j = 0; j < N; ++j)
      B[i][j] /= sum;
  }
}

// No `omp simd`, under which gcc keeps a struct in memory and then does not vectorise.
void blackScholesParallel(int N, const float* restrict spot, const float* restrict strike, const float* restrict years,
                          float* restrict call, float* restrict put) {
#pragma omp parallel for
  for (int i = 0; i < N; ++i) {
    Prices prices = priceOptions(spot[i], strike[i], years[i]);
    call[i] = prices.call;
    put[i] = prices.put;
  }
}

// gcc vectorises no loop around one with a data-dependent exit.
void mandelbrotDynamic(int M, int N, int limit, int steps[M][N]) {
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      steps[i][j] = stepsToEscape(3.0F * j / N - 2, 2.5F * i / M - 1.25F, limit);
}

void spmvParallel(int M, int Z, const int* start, const int* column, const float* value, const float* x,
                  float* restrict y) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i) {
    float sum = 0;
    for (int k = start[i]; k < start[i + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

// On short rows, gathers may cost more than they save.
__attribute__((optimize("no-tree-vectorize"))) void spmvScalar(int M, int Z, const int* start, const int* column,
                                                               const float* value, const float* x, float* restrict y) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i) {
    float sum = 0;
    for (int k = start[i]; k < start[i + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}
