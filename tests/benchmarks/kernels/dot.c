#include "kernels.h"

void dot(int N, const float x[N], const float y[N], float* result) {
  float sum = 0;
#pragma mdh ( +:sum )
  for (int i = 0; i < N; ++i)
    sum += x[i] * y[i];
  *result += sum;
}
