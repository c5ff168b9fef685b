// Nests in which each part of one input meets each part of another, as in a matrix product.
#include "peers/openmp.h"

#include <math.h>

// Of the six loop orders, only those with j innermost vectorise with unit strides, and i must be the parallel one.
void minPlusParallel(int M, int N, int K, const float A[restrict M][K], const float B[restrict K][N],
                     float C[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      for (int j = 0; j < N; ++j)
        C[i][j] = fminf(C[i][j], A[i][k] + B[k][j]);
}

void gemmInt8Parallel(int M, int N, int K, const signed char A[restrict M][K], const signed char B[restrict K][N],
                      int C[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      for (int j = 0; j < N; ++j)
        C[i][j] += A[i][k] * B[k][j];
}

void gemmF16Parallel(int M, int N, int K, const _Float16 A[restrict M][K], const _Float16 B[restrict K][N],
                     float C[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i)
    for (int k = 0; k < K; ++k)
      for (int j = 0; j < N; ++j)
        C[i][j] += (float)A[i][k] * (float)B[k][j];
}

// With -ffast-math, gcc takes erff, expf and logf from libmvec.
void gemmGeluParallelSimd(int M, int N, int K, const float A[restrict M][K], const float B[restrict K][N],
                          const float bias[restrict N], float C[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i) {
    for (int j = 0; j < N; ++j)
      C[i][j] = bias[j];
    for (int k = 0; k < K; ++k)
      for (int j = 0; j < N; ++j)
        C[i][j] += A[i][k] * B[k][j];
#pragma omp simd
    for (int j = 0; j < N; ++j)
      C[i][j] = gelu(C[i][j]);
  }
}

// No `omp simd`: gcc vectorises this sum by itself, and adds up the lanes faster then.
static inline float distance(int K, const float* x, const float* y) {
  float sum = 0;
  for (int k = 0; k < K; ++k)
    sum += fabsf(x[k] - y[k]);
  return sum;
}

void pairwiseL1ParallelSimd(int M, int N, int K, const float X[M][K], const float Y[N][K], float D[restrict M][N]) {
#pragma omp parallel for
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int k = 0; k < K; ++k)
        sum += fabsf(X[i][k] - Y[j][k]);
      D[i][j] = sum;
    }
}

void pairwiseL1Tiled(int M, int N, int K, const float X[M][K], const float Y[N][K], float D[restrict M][N]) {
  enum { TILE = 16 };
#pragma omp parallel for
  for (int tile = 0; tile < M; tile += TILE)
    for (int j = 0; j < N; ++j)
      for (int i = tile; i < M && i < tile + TILE; ++i)
        D[i][j] = distance(K, X[i], Y[j]);
}

// A strip of Y is transposed first, so that j can be the innermost loop.
void pairwiseL1Transposed(int M, int N, int K, const float X[M][K], const float Y[N][K], float D[restrict M][N]) {
  enum { STRIP = 64 };
#pragma omp parallel for
  for (int first = 0; first < N; first += STRIP) {
    const int width = N - first < STRIP ? N - first : STRIP;
    _Alignas(64) float strip[K][STRIP];
    for (int j = 0; j < STRIP; ++j)
      for (int k = 0; k < K; ++k)
        strip[k][j] = j < width ? Y[first + j][k] : 0;
    for (int i = 0; i < M; ++i) {
      float sums[STRIP] = {0};
      for (int k = 0; k < K; ++k)
        for (int j = 0; j < STRIP; ++j)
          sums[j] += fabsf(X[i][k] - strip[k][j]);
      for (int j = 0; j < width; ++j)
        D[i][first + j] = sums[j];
    }
  }
}

typedef float Pose[4][4];

static inline void addProduct(Pose sum, const Pose left, const Pose right) {
  for (int i = 0; i < 4; ++i)
    for (int l = 0; l < 4; ++l)
      for (int j = 0; j < 4; ++j)
        sum[i][j] += left[i][l] * right[l][j];
}

static inline void addProductSimd(Pose sum, const Pose left, const Pose right) {
#pragma GCC unroll 4
  for (int l = 0; l < 4; ++l)
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i)
#pragma omp simd
      for (int j = 0; j < 4; ++j)
        sum[i][j] += left[i][l] * right[l][j];
}

// A macro, because gcc outlines a parallel loop before it inlines, and would then call `add` through a pointer.
#define DEFINE_CAPSULE(name, add)                                                                                      \
  void name(int N, int H, int W, int C, int K, int R, int S, int P, int Q, const Pose in[N][H][W][C],                  \
            const Pose filter[K][R][S][C], Pose out[N][P][Q][K]) {                                                     \
    _Pragma("omp parallel for collapse(2)") for (int n = 0; n < N; ++n) for (int p = 0; p < P;                         \
                                                                             ++p) for (int k = 0; k < K;               \
                                                                                       ++k) for (int q = 0; q < Q;     \
                                                                                                 ++q) {                \
      Pose sum = {{0}};                                                                                                \
      for (int r = 0; r < R; ++r)                                                                                      \
        for (int s = 0; s < S; ++s)                                                                                    \
          for (int c = 0; c < C; ++c)                                                                                  \
            add(sum, in[n][2 * p + r][2 * q + s][c], filter[k][r][s][c]);                                              \
      for (int i = 0; i < 4; ++i)                                                                                      \
        for (int j = 0; j < 4; ++j)                                                                                    \
          out[n][p][q][k][i][j] += sum[i][j];                                                                          \
    }                                                                                                                  \
  }

DEFINE_CAPSULE(capsuleParallel, addProduct)
DEFINE_CAPSULE(capsuleParallelSimd, addProductSimd)

void nBodyParallelSimd(int N, const float* x, const float* y, const float* z, const float* mass,
                       float acceleration[restrict N][3]) {
#pragma omp parallel for
  for (int i = 0; i < N; ++i) {
    float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (int j = 0; j < N; ++j) {
      float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
      float pull = mass[j] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    acceleration[i][0] = ax;
    acceleration[i][1] = ay;
    acceleration[i][2] = az;
  }
}
