// mdhcc: --tensor-cores
// Matrix instructions: each type with its operands in each orientation, on whole and aligned tiles and on odd ones.
// The script `run` looks for "matrix" in the kernels' names, so no function here may have that word in its own.
#include "arena.h"

typedef signed char Byte;

/// Like `take`, for elements of another type. Their values come from the floats that they replace.
#define DEFINE_TAKE(name, Type, factor)                                                                                \
  static void* name(long count, int offset) {                                                                          \
    const float* values = take(count, 0);                                                                              \
    char* bytes = (char*)take((count + offset) * (long)sizeof(Type) / 4 + 1, 0) + offset * sizeof(Type);               \
    for (long at = 0; at < count; ++at) {                                                                              \
      const Type value = (Type)(values[at] * (factor));                                                                \
      memcpy(bytes + at * sizeof value, &value, sizeof value);                                                         \
    }                                                                                                                  \
    return bytes;                                                                                                      \
  }
DEFINE_TAKE(take_halves, _Float16, 1)
DEFINE_TAKE(take_floats, float, 1)
DEFINE_TAKE(take_bytes, Byte, 41) // Uses all of a byte's bits.
DEFINE_TAKE(take_ints, int, 1)
DEFINE_TAKE(take_doubles, double, 4099) // A product then has more bits than a float.

typedef void Product(int M, int N, int K, int lda, int ldb, int ldc, const void* a, const void* b, void* c);

#define DEFINE_PRODUCT(name, In, Sum, inA, inB)                                                                        \
  static void name(int M, int N, int K, int lda, int ldb, int ldc, const void* a, const void* b, void* c) {            \
    const In *A = a, *B = b;                                                                                           \
    Sum* C = c;                                                                                                        \
    _Pragma("mdh ( ,, +:C[i * ldc + j] )") for (int i = 0; i < M; ++i) {                                               \
      for (int j = 0; j < N; ++j)                                                                                      \
        for (int k = 0; k < K; ++k)                                                                                    \
          C[i * ldc + j] += (Sum)A[inA] * (Sum)B[inB];                                                                 \
    }                                                                                                                  \
  }
#define DEFINE_PRODUCTS(name, In, Sum)                                                                                 \
  DEFINE_PRODUCT(name##_nn, In, Sum, (i * lda) + k, (k * ldb) + j)                                                     \
  DEFINE_PRODUCT(name##_nt, In, Sum, (i * lda) + k, (j * ldb) + k)                                                     \
  DEFINE_PRODUCT(name##_tn, In, Sum, (k * lda) + i, (k * ldb) + j)                                                     \
  DEFINE_PRODUCT(name##_tt, In, Sum, (k * lda) + i, (j * ldb) + k)
DEFINE_PRODUCTS(halves, _Float16, float)
DEFINE_PRODUCTS(bytes, Byte, int)
DEFINE_PRODUCTS(doubles, double, double)

typedef struct {
  const char* name;
  void* (*take_operand)(long count, int offset);
  void* (*take_sums)(long count, int offset);
  Product* products[4]; ///< Bit 1 of the index says that A is transposed, and bit 0 that B is.
} Family;

static const Family families[] = {
    {"halves", take_halves, take_floats, {halves_nn, halves_nt, halves_tn, halves_tt}},
    {"bytes", take_bytes, take_ints, {bytes_nn, bytes_nt, bytes_tn, bytes_tt}},
    {"doubles", take_doubles, take_doubles, {doubles_nn, doubles_nt, doubles_tn, doubles_tt}}};

static void check_product(const Family* family, int orientation, int M, int N, int K, int pad, int offset) {
  const int turns_a = orientation & 2, turns_b = orientation & 1;
  const int lda = (turns_a ? M : K) + pad, ldb = (turns_b ? K : N) + pad, ldc = N + pad;
  const void* A = family->take_operand((long)(turns_a ? K : M) * lda, offset);
  const void* B = family->take_operand((long)(turns_b ? N : K) * ldb, offset);
  family->products[orientation](M, N, K, lda, ldb, ldc, A, B, family->take_sums((long)M * ldc, offset));
  printf("%c%c ", turns_a ? 't' : 'n', turns_b ? 't' : 'n');
  show(family->name, M, N, K);
}

static void layer(int M, int N, int K, const _Float16 A[M][K], const _Float16 B[K][N], const float bias[N],
                  _Float16 C[M][N]) {
#pragma mdh ( ,, +:sum )
  for (int i = 0; i < M; ++i)
    for (int j = 0; j < N; ++j) {
      float sum = 0;
      for (int k = 0; k < K; ++k)
        sum += (float)A[i][k] * (float)B[k][j];
      const float biased = sum + bias[j];
      C[i][j] = (_Float16)(biased > 0 ? biased : 0);
    }
}

static void check_layer(int M, int N, int K, int offset) {
  void* A = take_halves((long)M * K, offset);
  void* B = take_halves((long)K * N, offset);
  const float* bias = take(N, offset);
  layer(M, N, K, A, B, bias, take_halves((long)M * N, offset));
  show("layer", M, N, K);
}

static void convolve_padded(int N, int H, int C, int K, const _Float16 in[N][H][H][C],
                            const _Float16 filter[K][3][3][C], float out[N][H][H][K]) {
#pragma mdh ( ,,,, +:out[n][p][q][k], +:out[n][p][q][k], +:out[n][p][q][k] )
  for (int n = 0; n < N; ++n)
    for (int p = 0; p < H; ++p)
      for (int q = 0; q < H; ++q)
        for (int k = 0; k < K; ++k)
          for (int r = 0; r < 3; ++r)
            for (int s = 0; s < 3; ++s)
              for (int c = 0; c < C; ++c) {
                const int y = p + r - 1, x = q + s - 1;
                const float pixel = y >= 0 && y < H && x >= 0 && x < H ? (float)in[n][y][x][c] : 0;
                out[n][p][q][k] += pixel * (float)filter[k][r][s][c];
              }
}

static void check_convolution(int N, int H, int C, int K, int offset) {
  void* in = take_halves((long)N * H * H * C, offset);
  void* filter = take_halves(9L * K * C, offset);
  convolve_padded(N, H, C, K, in, filter, (void*)take((long)N * H * H * K, offset));
  show("convolution", H, C, K);
}

int main(void) {
  const int on_gpu = sized(1, 0);
  for (int type = 0; type < 3; ++type)
    for (int orientation = 0; orientation < 4; ++orientation) {
      const Family* family = &families[type];
      // The emulator compiles each kernel that runs, which takes longer than running it.
      if (!on_gpu && orientation != type + 1)
        continue;
      check_product(family, orientation, 128, 128, sized(320, 64), 0, 0);
      check_product(family, orientation, 131, 77, sized(301, 75), 4, 1);
      if (on_gpu) // Aligned rows that end inside a tile.
        check_product(family, orientation, 208, 144, 80, 16, 0);
    }
  // Enough tiles for all compute units, which the largest tiles need.
  for (int type = 0; type < 3 && on_gpu; ++type)
    check_product(&families[type], type, 1664, 1667, 64, 0, 0);

  check_layer(128, 128, sized(320, 64), 0);
  check_layer(131, 77, 75, 1);
  check_convolution(2, sized(24, 8), sized(64, 32), 64, 0);
  check_convolution(sized(3, 1), sized(19, 9), 35, 67, 1);
  return 0;
}
