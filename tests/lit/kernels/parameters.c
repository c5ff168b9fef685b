// Emitted kernels keep the user's names, build alone, and take other values for their macros.
// RUN: mdhcc --emit=opencl %s -o %t.cl && FileCheck %s < %t.cl
// DEFINE: %{cl} = clang -cl-std=CL1.2 -fsyntax-only -Werror -Wno-psabi %t.cl
// RUN: %{cl}
// RUN: %{cl} -DMDH_VARIANT=5 -DITEMS_I=2 -DREG_J=4 -DLOCAL_K=12 -DCACHE_LOCAL_LEFT=0 -DCACHE_PRIVATE_RIGHT=0
// RUN: not %{cl} -DMDH_VARIANT=5 -DREG_J=6 2>&1 | FileCheck %s --check-prefix=INVALID
// RUN: mdhcc --emit=cpu %s -o %t.c
// RUN: clang -Wall -Wextra -Werror -Wno-psabi -fsyntax-only -DMDH_VARIANT=3 -DREG_I=3 -DLANES=4 %t.c
// RUN: gcc -Wall -Wextra -Werror -Wno-psabi -fsyntax-only %t.c

// CHECK-LABEL: MDH_VARIANT == 5
// CHECK-NEXT: parameters.c:[[@LINE+13]]  md_hom(*, (++, ++, +)), variant "gpu_large_tiles"
// CHECK-DAG: #ifndef GROUPS_I
// CHECK-DAG: #ifndef ITEMS_J
// CHECK-DAG: #ifndef LOCAL_K
// CHECK-DAG: #ifndef REG_I
// CHECK-DAG: #ifndef CACHE_LOCAL_LEFT
// CHECK-DAG: #ifndef CACHE_PRIVATE_RIGHT
// CHECK: __local float left_local[2][LOCAL_K]
// CHECK: out_acc[ri][rj] += left_value * right_value;

// INVALID: error: "a run must divide its registers"

void multiply(int n, const float left[n][n], const float right[n][n], float out[n][n]) {
  #pragma mdh ( ,, +:out[i][j] )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        out[i][j] += left[i][k] * right[k][j];
}
