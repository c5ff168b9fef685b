#include "kernels.h"

void prefix_sum(int N, const float* x, float* y) {
  float sum = 0;
#pragma mdh ( scan(+):sum )
  for (int i = 0; i < N; ++i) {
    sum += x[i];
    y[i] = sum;
  }
}
