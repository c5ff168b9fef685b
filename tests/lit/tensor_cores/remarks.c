// RUN: mdhcc --tensor-cores -Rmdh -fsyntax-only %s 2>&1 | FileCheck %s
// RUN: mdhcc --tensor-cores --emit=schedule %s | FileCheck %s --check-prefix=SCHEDULE
// RUN: mdhcc --tensor-cores --allow-tf32 --emit=ir %s | grep -c allow_tf32 | grep -x 2

#define PRODUCT(name, Left, Right, Sum, columns, update)                                                               \
  void name(int n, const Left A[n][n], const Right B[n][n], Sum C[n][n]) {                                             \
    _Pragma("mdh ( , , +:C[i][j] )") for (int i = 0; i < n; ++i) for (int j = 0; j < columns; ++j)                     \
      for (int k = 0; k < n; ++k) update;                                                                              \
  }

// CHECK: remark: nest 'bytes{{.*}}; on tensor cores matrix_large or matrix_tiles or
// SCHEDULE:      variant cuda_matrix_large
// SCHEDULE:        matrix k x 32, combined by one instruction
// SCHEDULE-NEXT:   stage A[i, k] as u8 in STAGES swizzled tiles, k fastest
// SCHEDULE-NEXT:   stage B[k, j] as s8 in STAGES swizzled tiles, j fastest
PRODUCT(bytes, unsigned char, signed char, int, n, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: nest 'into_half{{.*}}; on tensor cores matrix_large
PRODUCT(into_half, _Float16, _Float16, _Float16, n, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: nest 'chosen_term{{.*}}; on tensor cores matrix_large
PRODUCT(chosen_term, double, double, double, n, C[i][j] += k <= i ? A[i][k] * B[k][j] : 0)
// CHECK: remark: nest 'chosen_factor{{.*}}; on tensor cores matrix_large
PRODUCT(chosen_factor, double, double, double, n, { double a = 0; if (k <= i) a = A[i][k]; C[i][j] += a * B[k][j]; })
// CHECK: remark: {{.*}} none, as its products are converted before they are added
PRODUCT(wide, signed char, signed char, long, n, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: {{.*}} none, as C rounds each of its products to 16 bits; cast the factors to float
PRODUCT(uncast, _Float16, _Float16, float, n, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: {{.*}} none, as a factor is a float, which needs --allow-tf32
PRODUCT(floats, float, float, float, n, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: {{.*}} none, as its factors differ in type, which needs --allow-tf32
PRODUCT(mixed, _Float16, __bf16, float, n, C[i][j] += (float)A[i][k] * (float)B[k][j])
// CHECK: remark: {{.*}} none, as integers need 8-bit factors and a 32-bit sum
PRODUCT(shorts, short, signed char, int, n, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: {{.*}} none, as it is not one sum of products
PRODUCT(distances, double, double, double, n, C[i][j] += A[i][k] - B[k][j])
// CHECK: remark: {{.*}} none, as its term is not (a row's factor) * (a column's factor)
PRODUCT(unshared, double, double, double, n, C[i][j] += A[i][k] * B[i][k])
// CHECK: remark: {{.*}} none, as its loops' bounds depend on one another
PRODUCT(triangle, double, double, double, i, C[i][j] += A[i][k] * B[k][j])
// CHECK: remark: {{.*}} none, as its condition is not one of a factor's position
PRODUCT(sparse, double, double, double, n, if (A[i][k] != 0) C[i][j] += A[i][k] * B[k][j])
