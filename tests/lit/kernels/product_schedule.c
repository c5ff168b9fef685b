// A min-plus product gets the schedules of a matrix product.
// RUN: mdhcc --emit=schedule %s | FileCheck %s

// CHECK-LABEL: variant cpu_packed
// CHECK:      tiles j
// CHECK-NEXT: tiles k {{.*}} combined in the output
// CHECK-NEXT:   stage far[k, j] in local memory, j fastest
// CHECK-NEXT: steps i
// CHECK-NEXT:   stage near[i, k] in local memory, k fastest
// CHECK-NEXT: steps j
// CHECK-NEXT: steps k
// CHECK-NEXT: registers i
// CHECK-NEXT: registers j
// CHECK-NEXT: lanes j

// CHECK-LABEL: variant gpu_large_tiles
// CHECK:      groups k {{.*}} combined by a second kernel
// CHECK:      tiles k {{.*}} combined in registers
// CHECK-NEXT:   stage near[i, k] in local memory, i fastest, double-buffered
// CHECK-NEXT:   stage far[k, j] in local memory, j fastest, double-buffered
void shortest(int n, const float *near, const float *far, float *best) {
  #pragma mdh ( ,, min:best[i * n + j] )
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        if (near[i * n + k] + far[k * n + j] < best[i * n + j])
          best[i * n + j] = near[i * n + k] + far[k * n + j];
}
