// A block of 1024 threads leaves each 64 registers, and this kernel needs more.
extern "C" __global__ void __launch_bounds__(1024, 1) crowded(float* x, int n) {
  float sums[96] = {};
  for (int k = 0; k < n; ++k) {
#pragma unroll
    for (int i = 0; i < 96; ++i)
      sums[i] += x[k + i];
  }
#pragma unroll
  for (int i = 0; i < 96; ++i)
    x[threadIdx.x * 96 + i] = sums[i];
}
