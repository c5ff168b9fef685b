#include "kernels.h"

void axpy_dot(int N, const float x[N], float y[N], const float z[N], float* result) {
  float sum = 0;
  REGION {
#pragma mdh ( ++ )
    for (int i = 0; i < N; ++i)
      y[i] += 0.5F * x[i];

#pragma mdh ( +:sum )
    for (int i = 0; i < N; ++i)
      sum += y[i] * z[i];
  }
  *result = sum;
}
