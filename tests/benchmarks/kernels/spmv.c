#include "kernels.h"

// Only the harness uses Z, the number of stored elements.
void spmv(int M, int Z, const int* start, const int* column, const float* value, const float* x, float* y) {
#pragma mdh
  for (int i = 0; i < M; ++i) {
    float sum = 0;
    for (int k = start[i]; k < start[i + 1]; ++k)
      sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}
