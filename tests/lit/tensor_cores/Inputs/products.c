// products NAME M N K ...: runs the named cases, and prints a hash of each result. All arithmetic is exact, but that
// of `rounded`.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILLED(Type, count, span)                                                                                      \
  ({                                                                                                                   \
    Type *array = aligned_alloc(64, ((count) * sizeof(Type) + 63) / 64 * 64);                                          \
    for (long at = 0; at < (count); ++at) array[at] = (Type)(draw() % (span) - (span) / 2);                            \
    array;                                                                                                             \
  })

static int draw(void) {
  static unsigned state = 1;
  return (state = state * 1664525 + 1013904223) >> 16;
}

static void show(const void *array, long bytes) {
  unsigned hash = 0;
  for (long at = 0; at < bytes; ++at) hash = hash * 31 + ((const unsigned char *)array)[at];
  printf("%u\n", hash);
}

static void layer(int M, int N, int K) {
  _Float16 *A = FILLED(_Float16, M * K, 7), *B = FILLED(_Float16, K * N, 7), *C = FILLED(_Float16, M * N, 7);
  float *bias = FILLED(float, N, 99);
#pragma mdh ( , , +:sum )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int k = 0; k < K; ++k) sum += (float)A[i * K + k] * (float)B[k * N + j];
      C[i * N + j] = sum + bias[j] > 0 ? sum + bias[j] : 0;
    }
  show(C, M * N * sizeof *C);
}

static void doubles(int M, int N, int K) {
  double *A = FILLED(double, M * K, 9999), *B = FILLED(double, K * N, 9999), *C = FILLED(double, M * N, 7);
#pragma mdh ( , , +:C[i * N + j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k) C[i * N + j] -= A[k * M + i] * B[j * K + k];
  show(C, M * N * sizeof *C);
}

// The loop never multiplies the border's pixels, so the infinite weight must leave those results finite.
static void skipping(int H, int F, int C) {
  __bf16 *in = FILLED(__bf16, H * H * C, 1), *weight = FILLED(__bf16, F * 9 * C, 7);
  float *out = FILLED(float, H * H * F, 7);
  for (int at = 0; at < H * H * C; ++at) in[at] = 1 + at % 3;
  weight[0] = INFINITY;
#pragma mdh
  for (int y = 0; y < H; ++y)
    for (int x = 0; x < H; ++x)
      for (int f = 0; f < F; ++f) {
        float sum = 0;
        for (int r = 0; r < 3; ++r) {
          const int row = y + r - 1;
          if (row < 0 || row >= H) continue;
          for (int s = 0; s < 3; ++s) {
            const int column = x + s - 1;
            if (column >= 0 && column < H)
              for (int c = 0; c < C; ++c)
                sum += (float)in[(row * H + column) * C + c] * (float)weight[((f * 3 + r) * 3 + s) * C + c];
          }
        }
        out[(y * H + x) * F + f] = sum;
      }
  show(out, H * H * F * sizeof *out);
}

// The first rows have no terms, and must keep their sign.
static void causal(int M, int N, int K) {
  double *A = FILLED(double, M * K, 1), *B = FILLED(double, K * N, 1), *C = FILLED(double, M * N, 1);
  for (int at = 0; at < M * K; ++at) A[at] = 1 + at % 5;
  for (int at = 0; at < K * N; ++at) B[at] = 1 + at % 3;
  for (int at = 0; at < M * N; ++at) C[at] = -0.0;
#pragma mdh ( , , +:C[i * N + j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k)
        if (k + 3 < i) C[i * N + j] += A[i * K + k] * B[k * N + j];
  show(C, M * N * sizeof *C);
}

// 2049 has 12 bits. With all terms positive, the errors of TF32 add up.
static void rounded(int M, int N, int K) {
  float *A = FILLED(float, M * K, 1), *B = FILLED(float, K * N, 1), *C = FILLED(float, M * N, 1);
  for (int at = 0; at < M * K; ++at) A[at] = 2049;
  for (int at = 0; at < K * N; ++at) B[at] = 1;
  for (int k = 0; k < K; ++k) A[K + k] = k == 0 ? -0x1.fffffep127f : 0;
#pragma mdh ( , , +:C[i * N + j] )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j)
      for (int k = 0; k < K; ++k) C[i * N + j] += A[i * K + k] * B[k * N + j];
  printf("%g%s\n", C[0] / K, isfinite(C[N]) ? "" : " overflows");
}

int main(int count, char **words) {
#define CASE(name) if (strcmp(words[at], #name) == 0) name(atoi(words[at + 1]), atoi(words[at + 2]), atoi(words[at + 3]));
  for (int at = 1; at + 3 < count; at += 4) {
    CASE(layer) CASE(doubles) CASE(skipping) CASE(causal) CASE(rounded)
  }
}
